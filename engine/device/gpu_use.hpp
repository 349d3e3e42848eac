#pragma once

#include <cstdint>

namespace hnbc::detail {

/// What hnbc has a GPU do, as HNBC_GPU says. Each includes those before it.
enum class GpuUse : std::uint8_t {
  copies,   ///< only copy, to and from pinned memory
  kernels,  ///< also fold, and pack data with gaps
  ipc,      ///< also read the memory of the node's other ranks
};

}  // namespace hnbc::detail
