// Tries the engine's own means between two sibling processes, which is how ranks stand to each other.

#include <mpi.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <iostream>
#include <system_error>

#include "engine/library/mpi_name.hpp"
#include "engine/transport/arena.hpp"
#include "engine/transport/arena_map.hpp"
#include "engine/transport/single_copy.hpp"
#include "tools/commands.hpp"
#include "tools/drop_in.hpp"

namespace hnbc::tools {
namespace {

using namespace detail;

const std::size_t arena_bytes = ArenaMap{2, 64 << 10}.size();

/// What the processes of a trial share.
struct Board {
  ArenaAddress arena;
  OfferWords offers;
  Offer offer;
  int error;  ///< an errno
};

class Child {
 public:
  /// It reports a std::system_error on the board. Returns once it has ended or stopped itself.
  Child(Board& board, const std::function<void()>& body) : process_{fork()} {
    if (process_ < 0) throw std::system_error{errno, std::generic_category(), "fork"};
    if (process_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      try {
        body();
      } catch (const std::system_error& error) {
        board.error = error.code().value();
      }
      std::_Exit(EXIT_SUCCESS);
    }
    waitpid(process_, &status_, WUNTRACED);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (WIFSTOPPED(status_)) kill(process_, SIGKILL), waitpid(process_, nullptr, 0);
  }

  [[nodiscard]] pid_t process() const { return process_; }
  [[nodiscard]] bool was_killed() const { return WIFSIGNALED(status_); }

 private:
  pid_t process_;
  int status_ = 0;
};

using Owner = std::function<void(Board&)>;
using Visitor = std::function<void(Board&, pid_t owner)>;

/// Runs the visitor once the owner has stopped itself. Gives what went wrong, or nothing.
std::string between_siblings(const Owner& own, const Visitor& visit) {
  void* memory = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error{errno, std::generic_category(), "mmap"};
  Board& board = *new (memory) Board{};
  const Child owner{board, [&] { own(board); }};
  if (owner.was_killed() ||
      (board.error == 0 && Child{board, [&] { visit(board, owner.process()); }}.was_killed()))
    return "trying it kills the process";
  return board.error == 0 ? "" : std::generic_category().message(board.error);
}

std::string try_shared_memory() {
  return between_siblings(
      [](Board& board) {
        const Arena arena = Arena::create(arena_bytes);
        board.arena = arena.address();
        std::raise(SIGSTOP);
      },
      [](Board& board, pid_t /*owner*/) { (void)Arena::open(board.arena, arena_bytes); });
}

std::string try_single_copy() {
  std::byte byte{};
  return between_siblings(
      [&](Board& board) {
        board.offer = *SingleCopy{0, board.offers, board.offers}.offer(&byte, 1);
        std::raise(SIGSTOP);
      },
      [&](Board& board, pid_t owner) {
        SingleCopy copier{owner, board.offers, board.offers};
        for (const auto direction : {SingleCopy::Direction::read, SingleCopy::Direction::write})
          (void)copier.copy(direction, board.offer, 0, &byte, 1);
        board.error = copier.refusal();
      });
}

enum class Means : bool { shared_memory, single_copy };

/// What of this process's surroundings is known to forbid it.
void print_suspects(Means means) {
  const bool single_copy = means == Means::single_copy;
  const auto suspect = [](bool present, const std::string& text) {
    if (present) std::cout << "  " << text << '\n';
  };
  int yama = 0;
  std::ifstream{"/proc/sys/kernel/yama/ptrace_scope"} >> yama;
  suspect(single_copy && yama != 0, "Yama forbids it between ranks: kernel.yama.ptrace_scope is " +
                                        std::to_string(yama) + ", and not 0.");
  suspect(prctl(PR_GET_SECCOMP) > 0,
          std::string{"A seccomp filter is on, as in most containers. It must allow "} +
              (single_copy ? "process_vm_readv and process_vm_writev." : "memfd_create."));
  suspect(prctl(PR_GET_DUMPABLE) != 1, "The process is not dumpable, as after setuid.");
  rlimit file_size{};
  suspect(!single_copy && getrlimit(RLIMIT_FSIZE, &file_size) == 0 && file_size.rlim_cur <= arena_bytes,
          "The limit on file size (ulimit -f) is below a rank's 4 MiB.");
}

}  // namespace

int doctor() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> description{};
  int length = 0;
  PMPI_Get_library_version(description.data(), &length);
  const MpiName loaded{description.data()};
  const bool fits = loaded.fits(MpiName::built_for());
  std::cout << "built for: " << MpiName::built_for().text() << '\n';
  if (!fits) std::cout << "  but the loader finds " << loaded.text() << '\n';
  std::cout << "drop-in: " << find_drop_in().native() << '\n';

  const std::string no_sharing = try_shared_memory();
  if (no_sharing.empty()) {
    std::cout << "shared memory: works\n";
  } else {
    std::cout << "shared memory: fails (" << no_sharing << "), so ranks of one host use MPI messages\n";
    print_suspects(Means::shared_memory);
  }
  const std::string no_copy = try_single_copy();
  if (no_copy.empty()) {
    std::cout << "single copy: works\n";
  } else {
    std::cout << "single copy: fails (" << no_copy
              << "), so a long transfer needs both its ranks to make progress\n";
    print_suspects(Means::single_copy);
  }
  return fits && no_sharing.empty() && no_copy.empty() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace hnbc::tools
