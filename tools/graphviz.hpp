#pragma once

#include <string>

namespace hnbc::tools {

/// What Graphviz's `dot` makes of a graph, in one of its output formats.
[[nodiscard]] std::string render(const std::string& graph, const std::string& format);

}  // namespace hnbc::tools
