// What hnbc throws and prints, as assertions.

#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "hnbc/error.hpp"

namespace hnbc::test {

[[nodiscard]] testing::AssertionResult mentions(std::string_view text, std::string_view words);

[[nodiscard]] std::optional<Error> error_of(const std::function<void()>& action);

/// Whether `action` throws an Error with this fault, whose message has `words` in it.
[[nodiscard]] testing::AssertionResult fails(Fault fault, std::string_view words,
                                             const std::function<void()>& action);

[[nodiscard]] std::string stderr_of(const std::function<void()>& action);

}  // namespace hnbc::test
