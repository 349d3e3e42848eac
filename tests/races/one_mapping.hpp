// Lets ThreadSanitizer see all that ranks share, and a test take an ordering away.

#pragma once

#include <cstddef>

namespace hnbc::test {

/// How often this thread has copied straight from or to a peer's buffer.
[[nodiscard]] std::size_t single_copies();

/// If TEST_WEAKEN is set, each store of this thread to those bytes is relaxed from now on.
void offer_to_weaken(const void* first, std::size_t bytes);

}  // namespace hnbc::test
