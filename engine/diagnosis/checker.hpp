#pragma once

#include <vector>

#include "engine/diagnosis/observation.hpp"
#include "engine/transport/network.hpp"

namespace hnbc::detail {

/// HNBC_CHECK. Beside its tasks, a request sends every other rank a declaration of its call, and stays
/// unfinished until it has compared all of theirs. They travel under the request's own name, so they need no
/// order, and wait in its mailbox like any message.
class Checker {
 public:
  explicit Checker(Network& network) : network_{network} {}

  /// Takes the memory for a request that is yet to be launched, and copies its input. Throws Error and
  /// std::bad_alloc.
  static void prepare(Observation& observation, Devices& devices);
  /// Makes the request wait for its check. Its declarations are due.
  void begin(Observation& observation) noexcept;
  /// Sends those that there is room for, and answers whether any went. Throws what a link throws.
  bool tell(Observation& observation);
  /// Throws Error{Fault::mismatch}.
  static void hear(Observation& observation, const Fragment& declaration);
  /// Lets the request end without the rest of its check.
  static void release(Observation& observation) noexcept;

  /// Those whose declarations have yet to arrive.
  [[nodiscard]] static std::vector<Rank> unheard(const Observation& observation);

  /// For a request that is complete: fails it if its input has changed. Only the first call looks.
  static void compare_input(Observation& observation) noexcept;

  Observation::List<&Observation::untold> untold;

 private:
  static void release_if_done(Observation& observation) noexcept;

  Network& network_;
};

}  // namespace hnbc::detail
