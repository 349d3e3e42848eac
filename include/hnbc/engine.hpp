#pragma once

#include <mpi.h>

#include <cstdint>
#include <utility>

#include "hnbc/export.hpp"
#include "hnbc/key.hpp"
#include "hnbc/stream.hpp"

namespace hnbc {

namespace detail {
class Core;
struct Settings;
}  // namespace detail

/// What advances an engine's requests.
enum class ProgressBy : std::uint8_t {
  setting,  ///< whichever of the other two HNBC_PROGRESS names
  callers,  ///< only the threads that test, wait or poll
  thread,   ///< a thread of its own as well, which needs MPI_THREAD_MULTIPLE
};

struct EngineOptions {
  ProgressBy progress = ProgressBy::setting;
  const detail::Settings* agreed = nullptr;  ///< for the drop-in, whose ranks have compared theirs already
};

/// Runs the collectives of every communicator whose processes all belong to the one that it was made on.
///
/// Make and destroy engines while no other thread of the program's is in a call to hnbc, and not in a
/// callback. Anything else may be called by whichever threads may call MPI.
class HNBC_API Engine {
 public:
  /// Collective over `comm`, and blocking. It throws Error on all ranks if a setting is wrong, or anything
  /// fails, on any.
  explicit Engine(MPI_Comm comm, const EngineOptions& options = {});
  Engine(Engine&& other) noexcept : core_{std::exchange(other.core_, nullptr)} {}
  Engine& operator=(Engine&& other) noexcept {
    std::swap(core_, other.core_);
    return *this;
  }
  /// Finishes what is pending, and waits for nothing else. It may run after MPI_Finalize.
  ~Engine();

  struct Polled {
    bool worked;   ///< something advanced
    bool pending;  ///< some request has yet to end, or some callback to return
  };

  /// Advances the pending requests by a bounded amount of work, and runs some of the callbacks that are due.
  /// It never waits, for a lock either.
  Polled poll();

  [[nodiscard]] detail::Core* core() const noexcept { return core_; }

 private:
  detail::Core* core_;
};

/// The optional last argument of every collective.
struct Options {
  /// By default, the oldest engine that covers the communicator.
  const Engine* engine = nullptr;
  /// With one, the call meets the other ranks' calls with that key, whatever they have started before it.
  Key key{};
  /// Makes the bits of a reduction's result depend only on its operands and the number of ranks. All ranks
  /// must say the same.
  bool reproducible = false;
  /// The collective starts after the work queued on this CUDA stream, and later work on it sees the result.
  /// The engine needs a progress thread.
  Stream stream{};
};

}  // namespace hnbc
