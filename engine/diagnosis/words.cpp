#include "engine/diagnosis/words.hpp"

#include <algorithm>
#include <boost/algorithm/string/join.hpp>

#include "engine/collectives/description.hpp"
#include "engine/settings/typed_names.hpp"
#include "operands/element_facts.hpp"
#include "schedules/algorithm.hpp"

namespace hnbc::detail {
namespace {

/// The ranks are sorted, distinct and of one group.
std::string runs_of(std::span<const Rank> ranks, const Communicator& communicator) {
  constexpr int most_runs = 8;
  const auto number = [&](Rank rank) { return std::to_string(communicator.position_of(rank)); };
  const auto is_gap = [](Rank one, Rank next) { return index(one) + 1 != index(next); };
  std::string text = ranks.size() == 1 ? "rank " : "ranks ";
  auto first = ranks.begin();
  for (int run = 0; run < most_runs && first != ranks.end(); ++run) {
    const auto last = std::min(std::adjacent_find(first, ranks.end(), is_gap), ranks.end() - 1);
    text += (run == 0 ? "" : ", ") + number(*first) + (last == first ? "" : "-" + number(*last));
    first = last + 1;
  }
  if (first != ranks.end()) text += " and " + std::to_string(ranks.end() - first) + " more";
  if (!communicator.is_inter()) return text;
  return text + (index(ranks.front()) < communicator.first_group ? " of group A" : " of group B");
}

}  // namespace

std::string_view collective_name(const Signature& signature) {
  return name_of(algorithm_numbered(signature.algorithm).collective);
}

std::string_view algorithm_name(const Signature& signature) {
  return algorithm_numbered(signature.algorithm).name;
}

std::string call_words(const Gist& gist, const Communicator& communicator, std::string_view schedule_name) {
  const Signature& signature = gist.signature;
  const Collective collective = algorithm_numbered(signature.algorithm).collective;
  std::vector<std::string> details;
  const std::string on_type = std::string{" on "}.append(name_of(signature.element));
  if (signature.op != Signature::no_predefined_op) {
    details.push_back(std::string{name_of(static_cast<Predefined>(signature.op))} + on_type);
  } else if (description_of(collective).reduces) {
    details.push_back("a user's op" + on_type);
  }
  if (collective == custom_collective) {
    return (schedule_name.empty() ? "a schedule" : "schedule " + in_quotes(schedule_name)) +
           (details.empty() ? "" : " (" + details.front() + ")");
  }
  if (description_of(collective).rooted)
    details.push_back("root " + std::to_string(communicator.position_of(gist.root)));
  details.emplace_back(algorithm_name(signature));
  const std::string size =
      collective == Collective::barrier ? "" : " of " + std::to_string(gist.size) + " bytes";
  return std::string{name_of(collective)} + size + " (" + boost::join(details, ", ") + ")";
}

std::string place_words(Serial serial, const Communicator& communicator) {
  return Serials::describe(serial) + " on " +
         (communicator.name()
              ? in_quotes(*communicator.name())
              : "an unnamed communicator of " + std::to_string(communicator.size()) + " ranks");
}

std::string request_words(const CollectiveRequest& request) {
  const Communicator& communicator = communicator_of(request);
  return call_words(gist_of(*request.program), communicator, request.program->schedule_name) + ", " +
         place_words(request.name.serial, communicator);
}

std::string rank_words(std::vector<Rank> ranks, const Communicator& communicator) {
  std::ranges::sort(ranks);
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  if (ranks.empty()) return "no rank";
  const auto second = std::ranges::lower_bound(ranks, static_cast<Rank>(communicator.first_group));
  if (second == ranks.begin() || second == ranks.end()) return runs_of(ranks, communicator);
  return runs_of({ranks.begin(), second}, communicator) + " and " +
         runs_of({second, ranks.end()}, communicator);
}

std::string rank_words(Rank rank, const Communicator& communicator) {
  return runs_of({&rank, 1}, communicator);
}

std::string step_words(const Task& task) {
  const bool receives =
      std::ranges::any_of(task.sources, [](const Source& source) { return source.inlet.has_value(); });
  std::string text = receives ? "+recv" : "";
  if (task.sources.size() > 1) text += "+op";
  if (!task.outlets.empty()) text += "+send";
  if (task.store && !receives && task.sources.size() == 1) text += "+copy";
  return text.empty() ? "copy" : text.substr(1);
}

}  // namespace hnbc::detail
