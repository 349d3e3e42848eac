#pragma once

#include <string>
#include <string_view>

namespace hnbc::inspection {

/// A DOT string that Graphviz shows as this text, whatever it holds. A line end stays one, and a tab becomes
/// a space. What XML cannot carry, such as other control characters and bytes that are not UTF-8, becomes
/// U+FFFD.
[[nodiscard]] std::string dot_string(std::string_view text);

}  // namespace hnbc::inspection
