#pragma once

#include <functional>

#include "case.hpp"

namespace hnbc::bench {

/// What runs a case on doubles to its end through hnbc's C++ interface.
[[nodiscard]] std::function<void()> native_call(Case& c, Form form);

}  // namespace hnbc::bench
