#include "inspection/scenario.hpp"

#include <algorithm>
#include <numeric>

#include "inspection/words.hpp"
#include "schedules/block_lengths.hpp"
#include "schedules/verifier/samples.hpp"
#include "schedules/verifier/verifier.hpp"

namespace hnbc::inspection {
namespace {

void refuse_option_unless(bool fits, const char* option, const Question& question, const char* lack) {
  if (!fits)
    refuse(std::string{option} + " does not go with " + std::string{name_of(question.collective)} +
           ", which " + lack);
}

std::size_t unit_of(const Question& question) {
  check_range("--bytes", question.bytes, 0, most_bytes);
  if (!is_reduction(question.collective)) {
    refuse_option_unless(question.arithmetic.empty(), "--type or --op", question, "has no op");
    refuse_option_unless(!question.element_bytes, "--element-bytes", question, "has no op");
    refuse_option_unless(!question.non_commutative, "--non-commutative", question, "has no op");
    refuse_option_unless(!question.reproducible, "--reproducible", question, "has no op");
    return 1;
  }
  const std::size_t unit = question.element_bytes.value_or(std::gcd(question.bytes, sizeof(double)));
  check_range("--element-bytes", unit, 1, most_bytes);
  if (question.bytes % unit != 0)
    refuse("--bytes is " + std::to_string(question.bytes) + ", which is no whole number of elements of " +
           counted(unit, "byte"));
  return unit;
}

CartesianGrid grid_of(const Question& question) {
  const std::uint32_t ranks = question.cluster.ranks;
  if (question.grid.empty()) return {{ranks}, question.periodic};
  check_range("the number of dimensions in --grid", question.grid.size(), 1, most_dimensions);
  std::uint64_t cells = 1;
  for (const std::uint32_t extent : question.grid) cells = std::min<std::uint64_t>(cells * extent, ranks + 1);
  if (cells != ranks)
    refuse("the extents in --grid must multiply to " + std::to_string(ranks) + ", the number of ranks");
  return {question.grid, question.periodic};
}

void check_groups(const Question& question, std::size_t unit) {
  const std::uint32_t first = question.first_group;
  refuse_option_unless(works_across_groups(question.collective), "--first-group", question,
                       "MPI does not define on an intercommunicator");
  if (first >= question.cluster.ranks)
    refuse("--first-group is " + std::to_string(first) + ", which leaves no rank for the second group");
  if (question.in_place)
    refuse("--in-place does not go with --first-group, since MPI forbids it on an intercommunicator");
  const std::uint32_t second = question.cluster.ranks - first;
  if (is_reduce_scatter(question.collective) && question.bytes / unit * first % second != 0) {
    refuse("both groups need vectors of one length, but " + counted(first, "block") + " of " +
           exact_bytes(question.bytes) + " do not make " + counted(second, "block") + " of whole elements");
  }
}

Call call_of(const Question& question, const Seating& seating, std::size_t unit) {
  const Collective collective = question.collective;
  refuse_option_unless(!question.root || has_root(collective), "--root", question, "has no root");
  check_range("--root", question.root.value_or(0), 0, question.cluster.ranks - 1, "there are no more ranks");
  refuse_option_unless(!question.in_place || works_in_place(collective), "--in-place", question,
                       "MPI does not allow in place");
  refuse_option_unless(question.grid.empty() || has_neighbours(collective), "--grid", question,
                       "has no neighbours");
  refuse_option_unless(!question.periodic || has_neighbours(collective), "--periodic", question,
                       "has no neighbours");
  if (question.first_group != 0) check_groups(question, unit);

  Call call = has_neighbours(collective) ? call_on(grid_of(question)) : Call{.ranks = question.cluster.ranks};
  call.root = Rank{question.root.value_or(0)};
  call.in_place = question.in_place;
  call.first_group = question.first_group;
  call.hierarchy = call.is_inter() ? nullptr : seating.hierarchy();
  call.commutative = !question.non_commutative;
  return call;
}

}  // namespace

std::optional<std::string> obstacle_to(const Algorithm& algorithm, const Situation& situation) {
  if (applies(algorithm, situation)) return std::nullopt;
  if (situation.association == Association::fixed && algorithm.association != Association::fixed)
    return "is not reproducible, as this call must be";
  Situation lenient = situation;
  lenient.commutative = true;
  if (applies(algorithm, lenient)) return "needs a commutative op";
  return situation.inter ? "is not for intercommunicators" : "is only for intercommunicators";
}

std::optional<std::string> obstacle_to(std::string_view name, const Situation& situation) {
  const Algorithms all = algorithms_of(situation.collective);
  if (const Algorithm* algorithm = find_named(all, name)) return obstacle_to(*algorithm, situation);
  return "is none of " + std::string{name_of(situation.collective)} + "'s algorithms, which are " +
         names_of(all);
}

Scenario::Scenario(const Question& asked)
    : question{asked},
      seating{asked.cluster},
      unit{unit_of(asked)},
      call{call_of(asked, seating, unit)},
      situation{situation_at(asked.bytes)},
      choice{choice_at(asked.bytes)} {
  const std::string& required = asked.preferences.required;
  if (!required.empty() && choice.ground != Ground::forced)
    refuse("--algorithm \"" + required + "\" " + obstacle_to(required, situation).value());
}

Situation Scenario::situation_at(std::size_t bytes) const {
  return {.collective = question.collective,
          .ranks = call.ranks,
          .bytes = all_know_bytes(question.collective, call.is_inter()) ? bytes : 0,
          .commutative = call.commutative,
          .one_node = seating.count(Level::node) == 1,
          .crowded = question.cluster.crowded,
          .inter = call.is_inter(),
          .long_elements = unit > question.preferences.longest_fused_element,
          .hierarchy = call.hierarchy,
          .association = bytes != 0 ? question.op_traits.association : Association::any,
          .op_cost = question.op_traits.cost};
}

Choice Scenario::choice_at(std::size_t bytes) const {
  const Preferences& preferences = question.preferences;
  const Situation sized = situation_at(bytes);
  return choose(sized, preferences.required.empty() ? preferences.forced : preferences.required,
                tuned_choice(preferences.tuning, sized));
}

bool Scenario::has_vector() const { return has_one_vector(question.collective); }

Plan Scenario::plan_of(Rank rank) const {
  return detail::plan_of(algorithm(), call, rank, situation.long_elements ? Fusion::off : Fusion::on);
}

std::size_t Scenario::bytes_of(Rank rank, const Pieces& split, Side shape, Blocks blocks) const {
  // A barrier folds one byte that nobody looks at.
  std::size_t bytes = question.collective == Collective::barrier ? 1 : question.bytes;
  if (call.is_inter() && is_reduce_scatter(question.collective))
    bytes = bytes * call.first_group / call.group_of(index(rank)).count;
  return BlockLengths{split[index(shape)], bytes, unit}.of(blocks);
}

Flow Scenario::flow_of(const JoinedPlans& plans, std::optional<Level> level) const {
  const auto counts = [&](Rank from, Rank to) { return !level || seating.level_between(from, to) == level; };
  const auto length = [&](const JoinedPlans::Work& task) {
    return bytes_of(task.rank, plans.splits[index(task.rank)], task.shape, task.blocks);
  };
  Flow flow{.rounds = rounds_of(plans, counts)};
  for (const Traffic& domain :
       traffic_between(seating.homes(level.value_or(Level::rank)), plans, length, counts)) {
    flow.messages += domain.messages_out;
    flow.bytes += domain.amount_out;
    flow.most_sent = std::max(flow.most_sent, domain.amount_out);
    flow.most_received = std::max(flow.most_received, domain.amount_in);
  }
  return flow;
}

std::string Scenario::headline() const {
  std::string text{name_of(question.collective)};
  if (question.collective != Collective::barrier)
    text += " of " + exact_bytes(question.bytes) + (has_vector() ? "" : " blocks");
  text += " on " + (call.is_inter() ? std::to_string(call.first_group) + " + " +
                                          std::to_string(call.ranks - call.first_group) + " ranks"
                                    : counted(call.ranks, "rank"));
  Words details{text + " in " +
                counted(seating.count(Level::node), question.cluster.crowded ? "crowded node" : "node")};
  for (const Level level : seating.levels()) {
    if (level == Level::socket || level == Level::cache)
      details.push_back(counted(seating.count(level), noun_for(level)));
  }
  if (has_root(question.collective)) details.push_back("root " + std::to_string(index(call.root)));
  if (!question.arithmetic.empty()) details.push_back(question.arithmetic);
  if (call.in_place) details.emplace_back("in place");
  if (!call.commutative) details.emplace_back("in rank order");
  if (question.reproducible) details.emplace_back("reproducible");
  return joined(details);
}

}  // namespace hnbc::inspection
