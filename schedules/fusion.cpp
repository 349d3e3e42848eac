#include "schedules/fusion.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace hnbc::detail {
namespace {

Draft draft_of(const Step& step, std::uint32_t number) {
  if (step.kind == StepKind::recv)
    return {{{*step.write, step.peers.front()}}, step.write, {}, step.after, number};
  Draft draft{{}, step.write, step.peers, step.after, number};
  for (const Region& region : step.reads) draft.operands.push_back({region, std::nullopt});
  return draft;
}

/// Whether the draft passes on a region of memory unchanged.
bool is_move(const Draft& draft) { return draft.operands.size() == 1 && !draft.operands.front().message; }

/// A task asks each of its links for room once, so it must not have two messages for one.
bool share_a_receiver(const Draft& a, const Draft& b) {
  return std::find_first_of(a.receivers.begin(), a.receivers.end(), b.receivers.begin(), b.receivers.end(),
                            [](Endpoint x, Endpoint y) { return x.peer == y.peer; }) != a.receivers.end();
}

/// Removes the drafts that have no operands, and renumbers the others.
void drop_empty(std::vector<Draft>& drafts) {
  std::vector<std::uint32_t> positions;
  std::uint32_t kept = 0;
  for (Draft& draft : drafts) {
    positions.push_back(kept);
    if (!draft.operands.empty()) ++kept;
    for (std::uint32_t& awaited : draft.after) awaited = positions[awaited];
  }
  std::erase_if(drafts, [](const Draft& draft) { return draft.operands.empty(); });
}

void add_receivers(Draft& host, const Draft& guest) {
  host.receivers.insert(host.receivers.end(), guest.receivers.begin(), guest.receivers.end());
}

class Fuser {
 public:
  explicit Fuser(const std::vector<Step>& steps) : steps_{steps}, results_(steps.size()) {
    for (const Step& step : steps) {
      for (const Dependency& dependency : step.dependencies) {
        if (dependency.hazard == Hazard::read_after_write) ++results_[dependency.before].readers;
      }
    }
  }

  std::vector<Draft> run() && {
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      const Step& step = steps_[i];
      Draft draft = draft_of(step, i);
      for (std::uint32_t& awaited : draft.after) awaited = results_[awaited].draft;
      if (!draft.after.empty() || step.seals) sealed_ = drafts_.size();
      if (step.kind == StepKind::send && join_producer(step, draft)) {
        results_[i].draft = results_[step.dependencies.front().before].draft;
        continue;
      }
      if (step.write) absorb_recvs(step, draft);
      if (!join_last(draft)) drafts_.push_back(std::move(draft));
      results_[i].draft = drafts_.size() - 1;
    }
    drop_empty(drafts_);
    return std::move(drafts_);
  }

 private:
  /// What has become of a step.
  struct Result {
    std::size_t draft = 0;    ///< which draft does its work
    std::size_t readers = 0;  ///< how many reads still need what it wrote in memory
  };

  /// Whether an operand of `step` is all that the earlier step wrote, and nothing else.
  bool reads_whole_result(const Step& step, const Dependency& dependency) const {
    return dependency.hazard == Hazard::read_after_write &&
           dependency.shared == step.reads[dependency.operand] &&
           dependency.shared == steps_[dependency.before].write;
  }

  /// op+send, recv+send, copy+send: data leaves as it is produced.
  bool join_producer(const Step& send, const Draft& draft) {
    if (send.dependencies.empty() || !reads_whole_result(send, send.dependencies.front())) return false;
    Result& result = results_[send.dependencies.front().before];
    Draft& producer = drafts_[result.draft];
    if (result.draft < sealed_ || share_a_receiver(producer, draft)) return false;
    add_receivers(producer, draft);
    if (--result.readers == 0 && is_scratch(producer.store->buffer)) producer.store.reset();
    return true;
  }

  /// recv+op, recv+copy: a message that nothing else needs is read where it arrives.
  void absorb_recvs(const Step& step, Draft& draft) {
    for (const Dependency& dependency : step.dependencies) {
      if (steps_[dependency.before].kind != StepKind::recv || !reads_whole_result(step, dependency)) continue;
      Result& result = results_[dependency.before];
      Draft& recv = drafts_[result.draft];
      const bool dies_here = is_scratch(dependency.shared.buffer) || dependency.shared == step.write;
      if (dies_here && result.readers == 1 && recv.receivers.empty() && recv.after.empty() &&
          result.draft >= sealed_) {
        draft.operands[dependency.operand] = recv.operands.front();
        recv.operands.clear();
        result.draft = drafts_.size();
      }
    }
  }

  /// send+copy, in either order: neighbours that move the same region read it once.
  bool join_last(const Draft& draft) {
    if (drafts_.size() == sealed_) return false;
    Draft& last = drafts_.back();
    if (!is_move(last) || !is_move(draft) || (last.store && draft.store)) return false;
    if (last.operands.front().region != draft.operands.front().region) return false;
    if (!last.after.empty() || share_a_receiver(last, draft)) return false;
    if (draft.store) last.store = draft.store;
    add_receivers(last, draft);
    return true;
  }

  const std::vector<Step>& steps_;
  std::vector<Result> results_;  ///< by step
  std::vector<Draft> drafts_;    ///< an absorbed recv stays as an empty draft, so that positions hold
  std::size_t sealed_ = 0;       ///< the drafts before this one may be awaited, so they stay as they are
};

}  // namespace

std::vector<Draft> fuse(const Schedule& schedule, Fusion fusion) {
  if (fusion == Fusion::on) return Fuser{schedule.steps}.run();
  std::vector<Draft> drafts;
  drafts.reserve(schedule.steps.size());
  for (const Step& step : schedule.steps) drafts.push_back(draft_of(step, drafts.size()));
  return drafts;
}

}  // namespace hnbc::detail
