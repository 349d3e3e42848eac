#pragma once

#include <string>

#include "hnbc/error.hpp"
#include "requests/collective_request.hpp"
#include "requests/fragment.hpp"

namespace hnbc::detail {

/// Throws an Error whose message is the two parts joined.
[[noreturn, gnu::cold, gnu::noinline]] void refuse(Fault fault, std::string_view subject,
                                                   std::string_view complaint);

/// The exception being handled, as an Error. Anything foreign can only have come from a user's op.
[[nodiscard]] Error current_error() noexcept;

/// Says how the sender of `theirs` disagrees with this rank, which expected a size of `expected`.
[[nodiscard]] Error mismatch_error(const CollectiveRequest& request, const Label& theirs,
                                   std::size_t expected);

/// For example "allreduce of 800 bytes (ring) on rank 3".
[[nodiscard]] std::string describe(const CollectiveRequest& request);

[[nodiscard]] int mpi_class_of(Fault fault) noexcept;

}  // namespace hnbc::detail
