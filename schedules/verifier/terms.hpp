#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "schedules/region.hpp"

namespace hnbc::detail {
inline namespace verifier {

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

  /// Whether a fold goes on with the op that gave its left operand. An op on 16-bit floats rounds only once.
  enum class Op : bool { another, same };

  Term fold(Term left, Term right, Op op = Op::another);

  /// The ranks of a term's inputs, with brackets round the operands of each op: "((0 1 2) (3 4))".
  [[nodiscard]] std::string association_of(Term term) const;

  /// The inputs in a term from left to right, but no more than `limit`: a term can hold exponentially many.
  [[nodiscard]] std::vector<Origin> inputs_of(Term term, std::size_t limit) const;

  /// The inputs in a term, each once and in no order.
  [[nodiscard]] std::vector<Origin> distinct_inputs_of(Term term) const;

 private:
  struct Operands {
    Term first;
    Term second;
    Op op;
  };

  std::vector<std::variant<Origin, Operands>> nodes_;
  std::unordered_map<std::uint64_t, Term> folds_;
};

}  // namespace verifier
}  // namespace hnbc::detail
