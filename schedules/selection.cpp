#include "schedules/selection.hpp"

#include <limits>
#include <optional>
#include <stdexcept>

#include "schedules/algorithm_table.hpp"

namespace hnbc::detail {
namespace {

constexpr std::size_t kib = 1024;
constexpr std::size_t mib = 1024 * kib;
constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

/// Which algorithm to use when. A condition that is left out always holds.
struct Rule {
  const Algorithm& use;
  std::optional<bool> one_node{};
  std::optional<bool> crowded{};
  std::size_t max_ranks = unlimited;
  std::size_t max_bytes = unlimited;
  std::size_t max_total = unlimited;  ///< of all ranks' bytes together
};

/// A name that is not in the table does not compile.
constexpr const Algorithm& allreduce(std::string_view name) {
  for (const Algorithm& algorithm : algorithm_table) {
    if (algorithm.collective == Collective::allreduce && algorithm.name == name) return algorithm;
  }
  throw std::invalid_argument{"no such algorithm"};
}

/// The first rule wins whose conditions hold and whose algorithm applies. Each collective's last rule has no
/// conditions and takes any op.
constexpr Rule rules[] = {
    {.use = allreduce("recursive_doubling"), .max_ranks = 2},

    {.use = allreduce("direct"), .one_node = true, .max_ranks = 16, .max_total = 32 * kib},
    {.use = allreduce("recursive_doubling"), .one_node = true, .max_bytes = 2 * kib},
    {.use = allreduce("direct_shares"), .one_node = true},

    {.use = allreduce("recursive_doubling"), .max_bytes = 16 * kib},
    {.use = allreduce("circulant"), .max_bytes = 16 * mib},
    {.use = allreduce("ring")},
    {.use = allreduce("direct_shares")},
};

bool holds(const Rule& rule, const Situation& s) {
  // Comparing `bytes` alone first keeps a product that overflows from passing.
  const bool total_fits = s.bytes <= rule.max_total && s.bytes * s.ranks <= rule.max_total;
  return s.ranks <= rule.max_ranks && s.bytes <= rule.max_bytes && total_fits &&
         rule.one_node.value_or(s.one_node) == s.one_node && rule.crowded.value_or(s.crowded) == s.crowded;
}

}  // namespace

const Algorithm& select(const Situation& situation, std::string_view forced) {
  if (!forced.empty()) {
    for (const Algorithm& algorithm : algorithm_table) {
      if (algorithm.name == forced && applies(algorithm, situation)) return algorithm;
    }
  }
  for (const Rule& rule : rules) {
    if (holds(rule, situation) && applies(rule.use, situation)) return rule.use;
  }
  throw std::logic_error{"no rule selects an algorithm for this collective"};
}

}  // namespace hnbc::detail
