#pragma once

#include <cstdint>

namespace hnbc::detail {

/// The same for all processes of one running system, whichever job they belong to.
enum class HostId : std::uint64_t {};

[[nodiscard]] HostId this_host();

}  // namespace hnbc::detail
