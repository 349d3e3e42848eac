#pragma once

#include <mpi.h>

#include <utility>

#include "hnbc/export.hpp"

namespace hnbc {

namespace detail {
class Core;
}

/// Runs the collectives of every communicator whose processes all belong to the one that it was made on.
///
/// Make and destroy engines while no other thread is in a call to hnbc. Anything else may be called by
/// whichever threads may call MPI.
class HNBC_API Engine {
 public:
  /// Collective over `comm`, and blocking. It throws Error on all ranks if a setting is wrong on any.
  explicit Engine(MPI_Comm comm);
  Engine(Engine&& other) noexcept : core_{std::exchange(other.core_, nullptr)} {}
  Engine& operator=(Engine&& other) noexcept {
    std::swap(core_, other.core_);
    return *this;
  }
  /// Finishes what is pending, and waits for nothing else. It may run after MPI_Finalize.
  ~Engine();

  struct Polled {
    bool worked;   ///< something advanced
    bool pending;  ///< some request has yet to end
  };

  /// Advances the pending requests by a bounded amount of work. It never waits, for a lock either.
  Polled poll();

  [[nodiscard]] detail::Core* core() const noexcept { return core_; }

 private:
  detail::Core* core_;
};

/// The optional last argument of every collective.
struct Options {
  /// By default, the oldest engine that covers the communicator.
  const Engine* engine = nullptr;
};

}  // namespace hnbc
