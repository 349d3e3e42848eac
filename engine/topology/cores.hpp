#pragma once

namespace hnbc::detail {

/// Whether each rank has a processor of its own, or ranks outnumber those that they may use. The manual calls
/// that crowded. A peer that is waited for may then need this very core.
enum class Cores : bool { own, shared };

}  // namespace hnbc::detail
