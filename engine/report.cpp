#include "engine/report.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>
#include <system_error>

#include "schedules/algorithm.hpp"

namespace hnbc::detail {

const char* Report::Transports::words() const {
  if (shared_memory) return messages ? "shared memory and MPI messages" : "shared memory";
  return messages ? "MPI messages" : "none";
}

std::string report_heading(std::uint64_t served) {
  return "hnbc: served " + std::to_string(served) + " collectives\n";
}

std::uint8_t Report::row_for(const std::string& schedule_name) {
  const std::size_t last = rows_.size() - 1 - custom_algorithm();
  const std::size_t row = std::ranges::find(schedule_names_, schedule_name) - schedule_names_.begin();
  if (row == schedule_names_.size() && row <= last)
    schedule_names_.push_back(row < last ? schedule_name : "(others)");
  return static_cast<std::uint8_t>(std::min(row, last));
}

void Report::count(const Program& program, const Communicator& communicator,
                   const Topology& topology) noexcept {
  Tally& tally = tally_of(program);
  ++tally.calls;
  tally.bytes += program.size;
  const auto node_of = [&](Rank rank) { return topology.leaders[index(communicator.peer(rank))]; };
  const auto is_on_node = [&](const Port& port) {
    return node_of(port.endpoint.peer) == node_of(communicator.self);
  };
  tally.used.messages |= program.leaves_node;
  tally.used.shared_memory = tally.used.shared_memory ||
                             std::ranges::any_of(program.plan->inlets, is_on_node) ||
                             std::ranges::any_of(program.plan->outlets, is_on_node);
}

std::string Report::text(const Topology& topology, int single_copy_refusal) const {
  std::ostringstream table;
  table << std::fixed << std::setprecision(6);
  const auto row = [&](auto collective, auto algorithm, auto calls, auto bytes, auto waited, auto links) {
    table << "  " << std::left << std::setw(22) << collective << std::setw(20) << algorithm << ' '
          << std::right << std::setw(11) << calls << ' ' << std::setw(15) << bytes << ' ' << std::setw(13)
          << waited << "  " << links << '\n';
  };
  row("collective", "algorithm", "calls", "bytes", "waited, s", "transport");
  std::uint64_t served = 0;
  for (std::size_t position = 0; position < rows_.size(); ++position) {
    const Algorithm& algorithm = algorithm_numbered(position);
    const Tally& tally = rows_[position];
    if (tally.calls == 0) continue;
    const std::chrono::duration<double> waited = std::chrono::steady_clock::duration{tally.waited.load()};
    const std::string_view name =
        position < custom_algorithm() ? algorithm.name : schedule_names_[position - custom_algorithm()];
    row(name_of(algorithm.collective), name, tally.calls, tally.bytes, waited.count(), tally.used.words());
    served += tally.calls;
  }

  const std::size_t ranks = topology.leaders.size();
  const std::size_t nodes = topology.node_count();
  const Transports available{.shared_memory = nodes != ranks, .messages = nodes != 1};
  table << "  ranks: " << ranks << (topology.cores == Cores::shared ? ", more than their cores" : "")
        << "; nodes: " << nodes << "; transport: " << available.words() << '\n';
  if (topology.refusal != 0) {
    table << "  some ranks of one host could not share memory: "
          << std::generic_category().message(topology.refusal) << '\n';
  }
  if (single_copy_refusal != 0) {
    table << "  single copy was refused: " << std::generic_category().message(single_copy_refusal) << '\n';
  }
  return report_heading(served) + table.str();
}

}  // namespace hnbc::detail
