// The calls of MPI that the real library serves in the harness too.

#pragma once

#include <cstddef>

namespace hnbc::test::fake {

/// How many datatypes, keys and requests hnbc has from it.
[[nodiscard]] std::ptrdiff_t real_handles();

/// Open MPI can lend hnbc the parts of a datatype. If this is set, they come as from other libraries.
inline bool hands_out_copies_of_types = false;

}  // namespace hnbc::test::fake
