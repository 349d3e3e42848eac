// Names as people type them, and as messages show them.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "schedules/algorithm.hpp"

namespace hnbc::detail {

/// Trimmed, in lower case, and with underscores for hyphens.
[[nodiscard]] std::string plain_name(std::string_view typed);

/// "MPI_Iallreduce", "allreduce_init", "MPI_Allreduce_c" and the like all name one collective.
[[nodiscard]] std::optional<Collective> collective_called(std::string_view typed);

/// One line of valid UTF-8 that cannot steer a terminal: control characters and stray bytes are written as
/// C would, and so are quotes and backslashes.
[[nodiscard]] std::string printable(std::string_view text);
[[nodiscard]] inline std::string in_quotes(std::string_view text) { return '"' + printable(text) + '"'; }

/// For a message that quotes what it refuses, however long that is.
[[nodiscard]] inline std::string echo_of(std::string_view typed) { return in_quotes(typed.substr(0, 80)); }

}  // namespace hnbc::detail
