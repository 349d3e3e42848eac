// Names of collectives and algorithms as people type them.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "schedules/algorithm.hpp"

namespace hnbc::detail {

/// Trimmed, in lower case, and with underscores for hyphens.
[[nodiscard]] std::string plain_name(std::string_view typed);

/// "MPI_Iallreduce", "allreduce_init" and the like all name one collective.
[[nodiscard]] std::optional<Collective> collective_called(std::string_view typed);

}  // namespace hnbc::detail
