#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <iomanip>
#include <set>
#include <sstream>

#include "inspection/inspection.hpp"
#include "inspection/seating.hpp"
#include "inspection/words.hpp"
#include "schedules/verifier/samples.hpp"
#include "schedules/verifier/verifier.hpp"

namespace hnbc::inspection {
namespace {

std::vector<std::uint32_t> rank_counts_of(const Sweep& sweep) {
  std::set<std::uint32_t> counts;
  for (const std::string& item : sweep.ranks) {
    const auto number_in = [&](const std::string& typed) {
      const std::string text = boost::trim_copy(typed);
      std::uint64_t number = 0;
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
      if (error != std::errc{} || end != text.data() + text.size())
        refuse("--ranks has \"" + item.substr(0, 80) + "\", but takes numbers and ranges, such as 1-8,32");
      check_range("a number in --ranks", number, 1, most_verified_ranks);
      return static_cast<std::uint32_t>(number);
    };
    const std::size_t dash = item.find('-');
    const std::uint32_t first = number_in(item.substr(0, dash));
    const std::uint32_t last = dash == std::string::npos ? first : number_in(item.substr(dash + 1));
    for (std::uint32_t ranks = std::min(first, last); ranks <= std::max(first, last); ++ranks) {
      if (ranks >= sweep.nodes.value_or(1)) counts.insert(ranks);
    }
  }
  if (counts.empty()) refuse("--nodes is more than any number in --ranks");
  return {counts.begin(), counts.end()};
}

std::vector<Call> calls_in(const Sweep& sweep, const Algorithm& algorithm, std::uint32_t ranks,
                           std::uint32_t draw) {
  const bool has_levels = algorithm.domains != Domains::none;
  if (draw != 0 && !has_neighbours(algorithm.collective) && (!has_levels || sweep.nodes)) return {};
  std::vector<Call> calls;
  for (Call& call : calls_for(algorithm, ranks, draw)) {
    if (has_levels && sweep.nodes)
      call.hierarchy = Seating{{.ranks = ranks, .nodes = *sweep.nodes}}.hierarchy();
    calls.push_back(call);
    // An op that does not commute sees another hierarchy.
    if (has_levels && !call.hierarchy->consecutive() && is_reduction(algorithm.collective) &&
        algorithm.needs == Needs::any_op) {
      call.commutative = false;
      calls.push_back(call);
    }
  }
  return calls;
}

struct Finding {
  std::size_t calls = 0;
  std::string fault{};  ///< in the last of them
};

Finding examine(const Sweep& sweep, const std::vector<std::uint32_t>& rank_counts,
                const Algorithm& algorithm) {
  Finding finding;
  const auto is_right = [&](const Call& call, Fusion fusion) {
    try {
      ++finding.calls;
      detail::verify(algorithm, call, fusion, {.cells_per_piece = sweep.fragments});
    } catch (const Rejection& rejection) {
      std::ostringstream fault;
      fault << call << (fusion == Fusion::off ? ", with long elements" : "") << ": " << rejection.what();
      finding.fault = fault.str();
    }
    return finding.fault.empty();
  };
  for (const std::uint32_t ranks : rank_counts) {
    for (std::uint32_t draw = 0; draw < sweep.draws; ++draw) {
      for (const Call& call : calls_in(sweep, algorithm, ranks, draw)) {
        if (!is_right(call, Fusion::on)) return finding;
        if (is_reduction(algorithm.collective) && !is_right(call, Fusion::off)) return finding;
      }
    }
  }
  return finding;
}

}  // namespace

bool verify(const Sweep& sweep, std::ostream& out) {
  check_range("--nodes", sweep.nodes.value_or(1), 1, most_verified_ranks);
  check_range("--draws", sweep.draws, 1, most_draws);
  check_range("--fragments", sweep.fragments, 1, most_fragments);
  const std::vector<std::uint32_t> rank_counts = rank_counts_of(sweep);

  std::size_t calls = 0;
  std::size_t right = 0;
  std::size_t wrong = 0;
  for (const Algorithm* algorithm : sweep.algorithms) {
    const Finding finding = examine(sweep, rank_counts, *algorithm);
    out << std::left << std::setw(22) << name_of(algorithm->collective) << std::setw(20) << algorithm->name;
    if (!finding.fault.empty()) {
      out << "WRONG on " << finding.fault;
      ++wrong;
    } else if (finding.calls == 0) {
      out << "not tried: it needs more ranks";
    } else {
      out << "right in " << counted(finding.calls, "call");
      ++right;
    }
    out << std::endl;
    calls += finding.calls;
  }
  if (calls == 0) refuse("nothing was verified; take more --ranks");
  out << '\n'
      << counted(right, "algorithm") << " right and " << wrong << " wrong, in " << counted(calls, "call")
      << " on " << ranges_of(rank_counts) << " ranks\n";
  return wrong == 0;
}

}  // namespace hnbc::inspection
