#include "sweep.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <sstream>

#include "real_calls.hpp"
#include "support/heap.hpp"
#include "support/process.hpp"

namespace hnbc::test {
namespace {

/// All that a job could leave behind, apart from the handles of the stand-ins, which those count.
using Held = std::array<std::ptrdiff_t, 4>;
constexpr std::array held_names{"blocks of memory", "handles of MPI", "descriptors", "arenas"};

/// The kernel's part takes longer than a job.
enum class Ask : bool { the_process, the_kernel_too };

/// Faster than arena_count(), which has the kernel count pages.
std::ptrdiff_t count_arenas() {
  std::ptrdiff_t count = 0;
  std::ifstream maps{"/proc/self/maps"};
  for (std::string line; std::getline(maps, line);)
    count += line.find("/memfd:hnbc") != std::string::npos ? 1 : 0;
  return count;
}

Held held_now(Ask ask, Held otherwise = {}) {
  if (ask == Ask::the_kernel_too) otherwise = {0, 0, std::ssize(open_files()), count_arenas()};
  return {new_blocks(), fake::real_handles(), otherwise[2], otherwise[3]};
}

/// In memory that the children share with their parent. Both have their strings at the same addresses.
struct Board {
  Injection next;
  bool possible = true;
  bool ended = false;
  std::optional<Held> taken_once{};  ///< what a fresh process keeps after jobs without a fault
  std::array<std::size_t, 3> endings{};
  std::array<std::string_view, 100> failed{};
};

class Child {
 public:
  Child(const Story& story, std::uint64_t seed, std::size_t stride, Board& board)
      : story_{story}, seed_{seed}, stride_{stride}, board_{board} {}

  [[noreturn]] void run(Process process) {
    const rlimit no_dump{};
    setrlimit(RLIMIT_CORE, &no_dump);
    std::signal(SIGABRT, [](int) { leave(EXIT_FAILURE); });
    board_.possible = prepare_for(board_.next.trouble);
    board_.ended = !board_.possible;
    if (board_.possible) process == Process::fresh ? tell_one() : tell_the_rest();
    leave(EXIT_SUCCESS);
  }

 private:
  [[noreturn]] static void leave(int status) {
    if (status != EXIT_SUCCESS && !struck().empty())
      std::fprintf(stderr, "what failed: %.*s\n", static_cast<int>(struck().size()), struck().data());
    _exit(status);
  }

  void tell_without_fault() { std::ignore = tell(story_, seed_, {Trouble::allocation, -1, 0}, {}); }

  Ending tell_next() {
    // Only for a loop that never lets another rank run.
    const itimerval processor_time{.it_interval = {}, .it_value = {.tv_sec = 2, .tv_usec = 0}};
    setitimer(ITIMER_VIRTUAL, &processor_time, nullptr);
    if (lseek(STDERR_FILENO, 0, SEEK_SET) != 0 || ftruncate(STDERR_FILENO, 0) != 0) leave(EXIT_FAILURE);
    const Ending ending = tell(story_, seed_, board_.next, [this] {
      count(Ending::fatal, struck());
      leave(EXIT_SUCCESS);
    });
    board_.ended = struck().empty();
    return ending;
  }

  void count(Ending ending, std::string_view failed) {
    if (failed.empty()) return;
    ++board_.endings[static_cast<std::size_t>(ending)];
    *std::ranges::find_if(board_.failed, [&](auto name) { return name == failed || name.empty(); }) = failed;
    board_.next.allowed += stride_;
  }

  static void expect_held(const Held& held, const Held& expected) {
    for (std::size_t kind = 0; kind < held.size(); ++kind) {
      if (held[kind] == expected[kind]) continue;
      std::fprintf(stderr, "a leak of %td %s\n", held[kind] - expected[kind], held_names[kind]);
      leave(EXIT_FAILURE);
    }
  }

  void tell_the_rest() {
    // The first job's MPI_Finalize takes the key of the cache of layouts with it.
    for (int jobs = 0; jobs < 2; ++jobs) tell_without_fault();
    const Held before = held_now(Ask::the_kernel_too);
    while (!board_.ended) {
      const Ending ending = tell_next();
      const bool asks_kernel = board_.ended || story_.twist == Story::Twist::set_up;
      expect_held(held_now(asks_kernel ? Ask::the_kernel_too : Ask::the_process, before), before);
      count(ending, struck());
    }
  }

  /// A second job makes whatever the fault has kept the first from making for good.
  void tell_one() {
    Held taken = held_now(Ask::the_kernel_too);
    const Ending ending = board_.taken_once ? tell_next() : (tell_without_fault(), Ending::right);
    const std::string_view failed = struck();
    tell_without_fault();
    std::ranges::transform(held_now(Ask::the_kernel_too), taken, taken.begin(), std::minus{});
    if (!board_.taken_once) board_.taken_once = taken;
    expect_held(taken, *board_.taken_once);
    count(ending, failed);
  }

  const Story& story_;
  const std::uint64_t seed_;
  const std::size_t stride_;
  Board& board_;
};

std::string finding(const Injection& injection, int status, int output) {
  std::ostringstream text;
  text << trouble_names[static_cast<std::size_t>(injection.trouble)] << ' ' << injection.allowed
       << " on rank " << injection.victim << ", with wait status " << status << ":\n"
       << std::ifstream{"/proc/self/fd/" + std::to_string(output)}.rdbuf();
  return text.str();
}

}  // namespace

Sweep sweep(const Story& story, std::uint64_t seed, Injection first, std::size_t stride, Process process) {
  const Configured configured{story.config};

  void* memory = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  Board& board = *new (memory) Board{first};
  const int output = memfd_create("output", 0);
  Sweep result{};
  while (!board.ended && result.findings.size() < 3) {
    const pid_t child = fork();
    if (child == 0) {
      dup2(output, STDERR_FILENO);
      Child{story, seed, stride, board}.run(process);
    }
    int status = -1;
    waitpid(child, &status, 0);
    if (status == 0) continue;
    result.findings.push_back(finding(board.next, status, output));
    board.next.allowed += stride;
  }
  result.possible = board.possible;
  result.endings = board.endings;
  result.failed.assign(board.failed.begin(), std::ranges::find(board.failed, ""));
  close(output);
  munmap(memory, sizeof(Board));
  return result;
}

}  // namespace hnbc::test
