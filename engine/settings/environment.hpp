#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

namespace hnbc::detail {

/// Variables and their values.
using Environment = std::map<std::string, std::string>;

/// Those of the process that may be meant for hnbc.
[[nodiscard]] Environment this_environment();

/// A line for each variable that seems meant for hnbc, but is none of the `known` ones.
[[nodiscard]] std::string misspellings_in(const Environment& environment,
                                          std::span<const std::string_view> known);

}  // namespace hnbc::detail
