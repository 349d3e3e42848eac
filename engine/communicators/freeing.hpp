#pragma once

#include <mpi.h>

#include <utility>

#include "engine/communicators/communicators.hpp"

namespace hnbc::detail {

/// Lasts while this thread frees a communicator, whose attributes' delete callbacks may still make
/// collectives on it. MPI would never delete an attribute that was set then, and the engine would take the
/// next communicator with that handle for this one. So meanwhile this stands in for the attribute.
///
/// Only the drop-in sees the call, and it has one engine.
class Freeing {
 public:
  explicit Freeing(MPI_Comm comm) noexcept : comm_{comm}, outer_{std::exchange(innermost, this)} {}
  Freeing(const Freeing&) = delete;
  Freeing& operator=(const Freeing&) = delete;
  ~Freeing() {
    innermost = outer_;
    if (kept != nullptr) Communicators::let_go(*kept);
  }

  /// Null unless this thread is freeing `comm`.
  [[nodiscard]] static Freeing* of(MPI_Comm comm) noexcept {
    Freeing* freeing = innermost;
    while (freeing != nullptr && freeing->comm_ != comm) freeing = freeing->outer_;
    return freeing;
  }

  Communicator* kept = nullptr;  ///< with the attribute's reference

 private:
  static inline thread_local Freeing* innermost = nullptr;

  MPI_Comm comm_;
  Freeing* outer_;  ///< a callback may free another communicator
};

}  // namespace hnbc::detail
