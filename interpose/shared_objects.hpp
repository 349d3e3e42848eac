// What the dynamic loader has loaded into this process.

#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hnbc::interpose {

/// The paths of those whose file name begins with `prefix`.
[[nodiscard]] std::vector<std::string> shared_objects_called(std::string_view prefix);

/// The path of the one that holds the address.
[[nodiscard]] std::string shared_object_of(const void* address);

/// Tells the program's calls from those that hnbc and the MPI library make themselves. Those two start
/// non-blocking collectives in the middle of a poll, where the engine could not take them. A place in the
/// code is the same on all ranks, so they all hand over the same calls.
class Callers {
 public:
  [[nodiscard]] bool is_program(const void* return_address) noexcept {
    std::atomic<const void*>& seen =
        programs_[reinterpret_cast<std::uintptr_t>(return_address) % programs_.size()];
    if (seen.load(std::memory_order_relaxed) == return_address) return true;
    if (is_in_mpi_or_hnbc(return_address)) return false;
    seen.store(return_address, std::memory_order_relaxed);
    return true;
  }

 private:
  [[nodiscard]] static bool is_in_mpi_or_hnbc(const void* address) noexcept;

  std::array<std::atomic<const void*>, 256> programs_{};
};

}  // namespace hnbc::interpose
