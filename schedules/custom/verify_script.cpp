// hnbc::verify(): puts all ranks' scripts in the verifier's terms, and its verdict in the user's.

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "hnbc/verify.hpp"
#include "schedules/custom/dues.hpp"
#include "schedules/custom/grid.hpp"
#include "schedules/custom/pairings.hpp"
#include "schedules/lowering.hpp"
#include "schedules/verifier/verifier.hpp"

namespace hnbc::detail {
namespace {

class ScriptVerifier {
 public:
  ScriptVerifier(const Recipe& recipe, const Scenario& scenario) : recipe_{recipe}, scenario_{scenario} {}

  void run() {
    check_scenario();
    write_scripts();
    for (std::uint32_t rank = 0; rank < ranks_; ++rank) add_rank(rank);
    if (!pairings_.carry(marks_, ranks_)) {
      refuse(hnbc::Fault::count,
             "its steps shift data by amounts that cut the buffers into too many pieces; verify it on fewer "
             "items");
    }
    const Grid grid{marks_};
    const Contract contract = contract_on(grid);
    // Unfused, a task is one step, so that comes first for the exact blame.
    for (const Fusion fusion : {Fusion::off, Fusion::on}) {
      std::vector<Plan> plans;
      for (const Script& script : scripts_) plans.push_back(lower(grid.schedule_of(script), fusion));
      try {
        verify(plans, contract, {.collections_wait = true});
      } catch (const Rejection& rejection) {
        explain(rejection, plans);
      }
    }
  }

 private:
  [[noreturn]] void refuse(hnbc::Fault fault, const std::string& complaint) const {
    throw Error{fault, heading_of(recipe_) + complaint};
  }

  void check_scenario() const {
    if (scenario_.ranks < 1) refuse(hnbc::Fault::argument, "the scenario needs at least one rank");
    if (scenario_.input.empty() || scenario_.output.empty() || scenario_.nodes.empty())
      refuse(hnbc::Fault::argument, "the scenario's input, output and nodes need at least one number each");
    if (static_cast<std::uint32_t>(scenario_.root) >= ranks_)
      refuse(hnbc::Fault::root, "the scenario's root is none of its ranks");
    const std::size_t most_items = (std::size_t{1} << 63) / std::max<std::size_t>(scenario_.item_bytes, 1);
    if (std::max(std::ranges::max(scenario_.input), std::ranges::max(scenario_.output)) >= most_items)
      refuse(hnbc::Fault::count, "the scenario has a buffer of more than 2^63 bytes");
  }

  void write_scripts() {
    std::vector<Homes> levels{Homes(ranks_)};
    for (std::uint32_t rank = 0; rank < ranks_; ++rank)
      levels.front()[rank] = for_rank(scenario_.nodes, rank);
    const Situation situation{.collective = custom_collective,
                              .ranks = ranks_,
                              .bytes = 0,
                              .commutative = scenario_.commutative,
                              .one_node = false,
                              .crowded = false,
                              .hierarchy = std::make_shared<const Hierarchy>(levels),
                              .association = scenario_.reproducible ? Association::fixed : Association::any};
    const auto by_default = [](const Situation& inner) -> const Algorithm& { return select(inner, {}); };
    for (std::uint32_t rank = 0; rank < ranks_; ++rank) {
      const auto input = scenario_.in_place ? std::nullopt : std::optional{for_rank(scenario_.input, rank)};
      scripts_.push_back(
          script_of(recipe_, {Rank{rank}, situation, by_default, input, output_of(scenario_, rank).count,
                              scenario_.item_bytes, std::nullopt, OpKind::plain}));
      for (const Line& line : scripts_.back().lines) {
        for (const auto [peer, ordinal] : line.step.peers) {
          (line.write ? ends_[{peer, Rank{rank}, ordinal}].recv : ends_[{Rank{rank}, peer, ordinal}].send) =
              &line;
        }
      }
    }
  }

  [[nodiscard]] static std::string blame(Rank rank, const Line& line) {
    return text_of(rank, line.author) + " on " + text_of(line.model());
  }

  /// The verifier would find these faults too, but only once the two ends have the same marks.
  const Line& other_end(Rank rank, const Line& line, const Endpoint& end) const {
    const Line* other = line.write ? ends_.at({end.peer, rank, end.ordinal}).send
                                   : ends_.at({rank, end.peer, end.ordinal}).recv;
    if (other == nullptr) {
      refuse(hnbc::Fault::mismatch, blame(rank, line) + ": rank " + std::to_string(index(end.peer)) +
                                        " has no step to match its message");
    }
    if (other->model().count != line.model().count)
      refuse(hnbc::Fault::mismatch,
             blame(rank, line) + ": its message has another length at " + blame(end.peer, *other));
    return *other;
  }

  void add_rank(std::uint32_t rank) {
    add_marks(scripts_[rank], marks_);
    marks_.insert({data_of(scenario_, rank).count, output_of(scenario_, rank).count});
    for (const Line& line : scripts_[rank].lines) {
      const Stretch& model = line.model();
      for (const Stretch& read : line.reads) pairings_.add(model.first, read.first, model.count);
      for (const Endpoint& end : line.step.peers)
        pairings_.add(model.first, other_end(Rank{rank}, line, end).model().first, model.count);
    }
    for (const Due& due : dues_.emplace_back(dues_of(scenario_, rank))) {
      bool fits = due.first + due.count <= output_of(scenario_, rank).count;
      for (std::uint32_t from = due.ranks.first; from < due.ranks.end(); ++from)
        fits &= due.source + due.count <= data_of(scenario_, from).count;
      if (!fits)
        refuse(hnbc::Fault::count,
               "the scenario's buffers are too short for rank " + std::to_string(rank) + "'s result");
      marks_.insert({due.first, due.first + due.count, due.source, due.source + due.count});
      pairings_.add(due.first, due.source, due.count);
    }
  }

  [[nodiscard]] Contract contract_on(const Grid& grid) const {
    SideShape shape;
    std::map<std::size_t, Length> lengths;
    for (std::size_t block = 0; block + 1 < grid.starts().size(); ++block) {
      const std::size_t items = grid.starts()[block + 1] - grid.starts()[block];
      shape.pieces.push_back(lengths.try_emplace(items, static_cast<Length>(lengths.size())).first->second);
    }
    Contract contract{.buffers = {},
                      .results = {},
                      .folding = scenario_.commutative ? Folding::in_any_order : Folding::in_rank_order};
    for (std::uint32_t rank = 0; rank < ranks_; ++rank) {
      // Both buffers span the grid, as scratch may; the recorder has kept the steps within their real ends.
      const Side side = data_of(scenario_, rank).buffer == BufferId::input ? Side::input : Side::output;
      Buffers& buffers =
          contract.buffers.emplace_back(Buffers{shape, shape, blocks_of(side, shape.blocks())});
      buffers.all_defined = true;
      std::vector<Fold>& folds = contract.results.emplace_back();
      for (const Due& due : dues_[rank]) {
        const Region source = grid.region_of({BufferId::output, due.source, due.count});
        for (std::uint32_t block = source.first; block < source.end(); ++block)
          folds.push_back({Rank{due.ranks.first}, due.ranks.count, block});
      }
      if (folds.empty()) continue;
      buffers.result = grid.region_of({BufferId::output, dues_[rank].front().first, 0});
      buffers.result.count = folds.size();
    }
    return contract;
  }

  [[noreturn]] void explain(const Rejection& rejection, const std::vector<Plan>& plans) const {
    const auto blame_site = [&](const Site& site) {
      if (!site.task) return "rank " + std::to_string(index(site.rank));
      const std::uint32_t line = plans[index(site.rank)].tasks[index(*site.task)].step;
      return blame(site.rank, scripts_[index(site.rank)].lines[line]);
    };
    const auto cause = [&]() -> std::string {
      switch (rejection.fault()) {
        case verifier::Fault::deadlock:
          return "deadlock: it waits for " + blame_site(*rejection.awaited) +
                 ", which in the end waits for it";
        case verifier::Fault::wrong_inputs:
          return rejection.site().task ? "its result is not made of the right ranks' items, each once"
                                       : "no step writes a part of its result";
        case verifier::Fault::wrong_order:
          return "its result is out of rank order, and the op does not commute";
        case verifier::Fault::different_bits:
          return "its result is folded in another order than on another rank, so their bits may differ";
        default:
          return rejection.what();
      }
    };
    refuse(hnbc::Fault::mismatch, blame_site(rejection.site()) + ": " + cause());
  }

  struct Ends {
    const Line* send = nullptr;
    const Line* recv = nullptr;
  };

  const Recipe& recipe_;
  const Scenario& scenario_;
  const std::uint32_t ranks_ = scenario_.ranks;
  std::vector<Script> scripts_;                           ///< by rank
  std::vector<std::vector<Due>> dues_;                    ///< by rank
  std::map<std::tuple<Rank, Rank, Ordinal>, Ends> ends_;  ///< by sender, receiver and ordinal
  Pairings pairings_;
  Marks marks_;
};

}  // namespace
}  // namespace hnbc::detail

void hnbc::verify(const Schedule& schedule, const Scenario& scenario) {
  detail::ScriptVerifier{*schedule.recipe(), scenario}.run();
}
