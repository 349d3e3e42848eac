// Many ranks in one process, with real engines. In scheduler.cpp each is a fiber, and a seed decides all that
// their order, the clock and MPI may do. In tests/races/ each is a thread.

#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

namespace hnbc::test {

/// The host of all ranks, in hwloc's words.
inline constexpr const char* synthetic_machine = "package:2 numa:2 l3:2 pu:32";
inline constexpr unsigned synthetic_processors = 256;

/// Consecutive processors of it.
struct Binding {
  unsigned first = 0;
  unsigned count = synthetic_processors;
};

struct Job {
  std::uint64_t seed;
  int ranks;
  std::size_t eager_limit = SIZE_MAX;  ///< a longer message moves only while both its ends call MPI
  std::vector<Binding> bindings{};     ///< by rank; none if it is empty
  bool threaded = false;               ///< MPI_THREAD_MULTIPLE
  /// The ranks count as stuck after this. It is far more than the longest delay, and any patience of the
  /// engine.
  std::chrono::milliseconds patience{50};
  std::function<void()> on_stuck{};  ///< comes before the end of the process
};

/// Runs `program` on each rank, up to its MPI_Finalize. If the ranks get stuck, it ends the process.
void run(const Job& job, const std::function<void(int rank)>& program);

// For the ranks.

/// Lets the others run, perhaps for long.
void give_way();
/// A barrier in which the rank calls neither hnbc nor MPI, unless `meanwhile` does.
void gather(const std::function<void()>& meanwhile = {});
/// Says that the ranks are not stuck.
void note_progress();
[[noreturn]] void abort_job(const std::string& reason);

// For the stand-ins.

/// Whose code a rank runs. Only a test that injects faults tells hnbc's from its own.
enum class Code : std::uint8_t { test, hnbc, stand_in };
[[nodiscard]] Code current_code();
/// Gives the one before.
Code switch_to(Code code) noexcept;

/// Switches for as long as it lives.
struct Running {
  explicit Running(Code code) : before{switch_to(code)} {}
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running() { switch_to(before); }

  const Code before;
};

using Instant = std::chrono::steady_clock::time_point;

[[nodiscard]] bool in_job();
[[nodiscard]] const Job& current_job();
[[nodiscard]] int current_rank();
[[nodiscard]] Instant current_time();
/// When something that begins now ends: mostly soon, and now and then much later.
[[nodiscard]] Instant after_a_while();
[[nodiscard]] bool by_chance(unsigned one_in);

}  // namespace hnbc::test
