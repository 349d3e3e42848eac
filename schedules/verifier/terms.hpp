#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include "schedules/region.hpp"

namespace hnbc::detail::inline verifier {

/// A symbolic value. Within one Terms, two are equal just if they are the same tree over the same inputs,
/// which is when any op gives them the same bits.
enum class Term : std::uint32_t {};

/// A cell of some rank's data.
struct Origin {
  Rank rank{};
  std::uint32_t piece = 0;
  std::uint32_t cell = 0;

  friend bool operator==(const Origin&, const Origin&) = default;
};

class Terms {
 public:
  /// A new value. Ask once for each origin.
  Term input(Origin origin);

  Term fold(Term left, Term right);

  /// The inputs in a term from left to right, but no more than `limit`: a term can hold exponentially many.
  [[nodiscard]] std::vector<Origin> inputs_of(Term term, std::size_t limit) const;

  /// The inputs in a term, each once and in no order.
  [[nodiscard]] std::vector<Origin> distinct_inputs_of(Term term) const;

 private:
  using Operands = std::pair<Term, Term>;

  std::vector<std::variant<Origin, Operands>> nodes_;
  std::unordered_map<std::uint64_t, Term> folds_;
};

}  // namespace hnbc::detail::inline verifier
