// Many ranks in one process. Each is a fiber with real engines, and a seed decides all that their order, the
// clock and MPI may do.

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

using Instant = std::chrono::steady_clock::time_point;

[[nodiscard]] bool in_job();
[[nodiscard]] const Job& current_job();
[[nodiscard]] int current_rank();
[[nodiscard]] Instant current_time();
/// When something that begins now ends: mostly soon, and now and then much later.
[[nodiscard]] Instant after_a_while();
[[nodiscard]] bool by_chance(unsigned one_in);

}  // namespace hnbc::test
