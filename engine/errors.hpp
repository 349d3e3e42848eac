#pragma once

#include <string>
#include <string_view>

#include "hnbc/error.hpp"

namespace hnbc::detail {

/// Throws an Error whose message is the two parts joined.
[[noreturn, gnu::cold, gnu::noinline]] void refuse(Fault fault, std::string_view subject,
                                                   std::string_view complaint);

/// The exception being handled, as an Error. Anything foreign can only have come from a user's op.
[[nodiscard]] Error current_error() noexcept;

[[nodiscard]] int mpi_class_of(Fault fault) noexcept;

}  // namespace hnbc::detail
