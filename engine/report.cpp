#include "engine/report.hpp"

#include <iomanip>
#include <sstream>
#include <system_error>

#include "schedules/algorithm.hpp"

namespace hnbc::detail {

std::string Report::text(const Topology& topology, int single_copy_refusal) const {
  std::ostringstream table;
  const auto row = [&](auto collective, auto algorithm, auto calls, auto bytes) {
    table << "  " << std::left << std::setw(22) << collective << std::setw(20) << algorithm << std::right
          << std::setw(12) << calls << std::setw(16) << bytes << '\n';
  };
  row("collective", "algorithm", "calls", "bytes");
  std::uint64_t served = 0;
  for (std::size_t position = 0; position < algorithms().size(); ++position) {
    const Algorithm& algorithm = algorithms()[position];
    const Tally& tally = by_algorithm_[position];
    if (tally.calls != 0) row(name_of(algorithm.collective), algorithm.name, tally.calls, tally.bytes);
    served += tally.calls;
  }

  const std::size_t ranks = topology.leaders.size();
  const std::size_t nodes = topology.node_count();
  table << "  ranks: " << ranks << (topology.crowded ? ", more than their cores" : "") << "; nodes: " << nodes
        << "; transport: "
        << (ranks == 1       ? "none"
            : nodes == 1     ? "shared memory"
            : nodes == ranks ? "MPI messages"
                             : "shared memory and MPI messages")
        << '\n';
  if (topology.refusal != 0) {
    table << "  some ranks of one host could not share memory: "
          << std::generic_category().message(topology.refusal) << '\n';
  }
  if (single_copy_refusal != 0) {
    table << "  single copy was refused: " << std::generic_category().message(single_copy_refusal) << '\n';
  }
  return "hnbc: served " + std::to_string(served) + " collectives\n" + table.str();
}

}  // namespace hnbc::detail
