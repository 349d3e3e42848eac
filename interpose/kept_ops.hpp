#pragma once

#include <mpi.h>

#include <cstddef>
#include <mutex>
#include <unordered_map>

#include "engine/lock.hpp"
#include "interpose/symbols.hpp"

namespace hnbc::interpose {

/// Keeps users' ops for the requests that apply them. MPI has no way to retain one, so MPI_Op_free is put
/// off. Thread-safe.
class KeptOps {
 public:
  explicit KeptOps(detail::Lock::Threads threads) { lock_.allow(threads); }

  void keep(MPI_Op op) {
    const std::scoped_lock locked{lock_};
    ++uses_[op].requests;
  }

  void release(MPI_Op op) {
    std::unique_lock locked{lock_};
    const auto use = uses_.find(op);
    if (--use->second.requests != 0 || !use->second.freed) return;
    uses_.erase(use);
    locked.unlock();
    HNBC_LIBRARY(MPI_Op_free)(&op);
  }

  /// Answers whether a request still needs the op. The last one will then free it.
  [[nodiscard]] bool put_off_freeing(MPI_Op op) {
    const std::scoped_lock locked{lock_};
    const auto use = uses_.find(op);
    if (use == uses_.end()) return false;
    if (use->second.requests != 0) return use->second.freed = true;
    uses_.erase(use);
    return false;
  }

 private:
  struct Use {
    std::size_t requests = 0;
    bool freed = false;
  };

  detail::Lock lock_;
  std::unordered_map<MPI_Op, Use>
      uses_;  ///< an op stays until it is freed, so that reusing it allocates nothing
};

}  // namespace hnbc::interpose
