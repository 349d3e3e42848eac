#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>

#include "hnbc/collective.hpp"
#include "schedules/region.hpp"

namespace hnbc::interpose {

/// Why a call goes to the MPI library. Each is the same on all ranks of its communicator.
enum class Reason : std::uint8_t { disabled, gpu_memory, other_job };

/// The calls that went to the MPI library, for HNBC_REPORT. Thread-safe.
class HandedOver {
 public:
  void count(detail::Collective collective, Reason reason) {
    calls_[detail::index(collective)][detail::index(reason)].fetch_add(1, std::memory_order_relaxed);
  }

  [[nodiscard]] std::string text() const;

 private:
  static constexpr std::size_t reason_count = detail::index(Reason::other_job) + 1;

  std::array<std::array<std::atomic<std::uint64_t>, reason_count>, detail::collective_count> calls_{};
};

}  // namespace hnbc::interpose
