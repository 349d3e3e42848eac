// What the soak reads from the inside of an engine.

#pragma once

#include <mpi.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "hnbc/engine.hpp"

namespace hnbc::test {

/// Everything in an engine that can wrap or run over within the life of a job.
enum class Counter : std::uint8_t {
  ring_stamp,
  ring_cell,
  chunk_writes,
  data_sent,
  data_ended,
  data_delivered,
  polls_left_out,
  context_id,
  persistent_starts,
  key_uses,
  program_slot,
  plan_slot,
};
inline constexpr std::array counter_names{"stamp of a ring",
                                          "cell of a ring",
                                          "writes to chunks",
                                          "messages sent",
                                          "messages ended",
                                          "messages delivered",
                                          "polls of MPI left out",
                                          "context id",
                                          "starts of a persistent request",
                                          "uses of a key",
                                          "slot in a program cache",
                                          "slot in the plan cache"};

/// How many instances of each have been seen beyond their wrap.
struct Crossings {
  /// Once for each, before it goes.
  void look_at(const Engine& engine);
  void look_at(const Engine& engine, MPI_Comm comm);

  std::array<std::uint64_t, counter_names.size()> counts{};
};

/// The memory of a process whose communicators have all been freed.
struct Footprint {
  [[nodiscard]] static Footprint of(const Engine& engine);

  std::int64_t in_pool;   ///< what the engine has taken from its pool and not given back
  std::int64_t idle;      ///< kept in pools for reuse
  std::int64_t in_use;    ///< the rest of what has come from operator new
  std::int64_t of_mpi;    ///< the rest of the heap
  std::int64_t resident;  ///< all pages
};

}  // namespace hnbc::test
