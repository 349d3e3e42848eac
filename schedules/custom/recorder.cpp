#include "schedules/custom/recorder.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <numeric>

namespace hnbc::detail {
namespace {

constexpr std::uint32_t messages_per_lane = 1 << 16;
/// More than any process can map, and little enough for no sum of lengths to overflow.
constexpr std::size_t most_scratch_bytes = std::size_t{1} << 48;

enum class LaneKind : std::uint16_t { own = 0, collective = 0x8000 };

Lane lane_of(LaneKind kind, std::size_t hash) {
  return static_cast<Lane>(index(kind) | (hash * 0x9e3779b97f4a7c15U) >> 49);
}

std::size_t identity_of(const Recipe& recipe, const Premises& premises) {
  std::size_t hash = boost::hash_value(recipe.name);
  boost::hash_combine(hash, premises.item_bytes);
  return hash;
}

auto interval_of(const Stretch& items) {
  return boost::icl::interval<std::size_t>::right_open(items.first, items.end());
}

}  // namespace

std::string count_of_items(std::size_t count) {
  return std::to_string(count) + (count == 1 ? " item" : " items");
}

std::string text_of(const Stretch& items) {
  const char* buffer = is_scratch(items.buffer)          ? "scratch"
                       : items.buffer == BufferId::input ? "input"
                                                         : "output";
  return buffer + ("[" + std::to_string(items.first)) + ", " + std::to_string(items.end()) + ")";
}

std::string text_of(Rank rank, const Author& author) {
  const std::string step = "step " + std::to_string(author.step);
  return "rank " + std::to_string(index(rank)) +
         (author.verb.empty() ? ", before " + step : ", " + step + " (" + std::string{author.verb} + ")");
}

Script script_of(const Recipe& recipe, const Premises& premises) { return Recorder{recipe, premises}.run(); }

Recorder::Recorder(const Recipe& recipe, const Premises& its_premises)
    : premises{its_premises},
      recipe_{recipe},
      identity_{identity_of(recipe, its_premises)},
      own_lane_{lane_of(LaneKind::own, identity_)} {}

Script Recorder::run() && {
  try {
    hnbc::Builder builder{*this};
    recipe_.write(builder);
    check_no_step_failed();
    if (!to_self_.empty()) {
      author_ = to_self_.front().second;
      throw Error{hnbc::Fault::mismatch, "no recv takes what this rank sends to itself"};
    }
  } catch (const Error& error) {
    throw Error{error.fault(),
                heading_of(recipe_) + text_of(premises.self, author_) + ": " + std::string{reason_of(error)}};
  }
  return std::move(script_);
}

/// Such a step may be half written, and the other ranks know nothing of it.
void Recorder::check_no_step_failed() const {
  if (!author_.verb.empty()) throw Error{hnbc::Fault::argument, "it was refused, but the function went on"};
}

void Recorder::begin_step(std::string_view verb) {
  check_no_step_failed();
  author_.verb = verb;
}

void Recorder::end_step() {
  author_ = {author_.step + 1};
  awaited_.clear();
}

hnbc::Region Recorder::region_of(const Stretch& items) const {
  hnbc::Region region;
  region.builder_ = id_;
  region.buffer_ = index(items.buffer);
  region.first_ = items.first;
  region.size_ = items.count;
  return region;
}

Stretch Recorder::stretch_of(const hnbc::Region& region) const {
  if (region.builder_ == 0) throw Error{hnbc::Fault::buffer, "a region that this rank needs is Region{}"};
  if (region.builder_ != id_) throw Error{hnbc::Fault::buffer, "a region comes from another builder"};
  return {BufferId{region.buffer_}, region.first_, region.size_};
}

Rank Recorder::rank_of(int rank, hnbc::Fault fault) const {
  if (static_cast<std::uint32_t>(rank) < premises.situation.ranks) return static_cast<Rank>(rank);
  throw Error{fault, "there is no rank " + std::to_string(rank) + "; they go from 0 to " +
                         std::to_string(premises.situation.ranks - 1)};
}

std::vector<Rank> Recorder::members_of(const hnbc::Group& group) const {
  std::vector<Rank> members(group.size());
  std::transform(group.begin(), group.end(), members.begin(), [this](int rank) { return rank_of(rank); });
  std::vector<Rank> sorted = members;
  std::sort(sorted.begin(), sorted.end());
  if (const auto twice = std::adjacent_find(sorted.begin(), sorted.end()); twice != sorted.end())
    throw Error{hnbc::Fault::argument, "the group has rank " + std::to_string(index(*twice)) + " twice"};
  return members;
}

void Recorder::require_op() const {
  if (premises.op == OpKind::none) throw Error{hnbc::Fault::op, "it folds, but the call gives no op"};
}

BufferId Recorder::new_buffer() {
  written_.emplace_back();
  return scratch_buffer(script_.scratch_buffers++);
}

Stretch Recorder::new_scratch(std::size_t count) {
  if (count > (most_scratch_bytes - scratch_bytes_) / std::max<std::size_t>(premises.item_bytes, 1))
    throw Error{hnbc::Fault::count,
                "with " + count_of_items(count) + " more, its scratch exceeds 2^48 bytes"};
  scratch_bytes_ += count * premises.item_bytes;
  return {new_buffer(), 0, count};
}

void Recorder::send(const Stretch& data, const std::vector<Rank>& to) {
  Line line{.step = {StepKind::send}, .reads = {data}};
  for (const Rank receiver : to) {
    if (receiver != premises.self) {
      line.step.peers.push_back({receiver});
    } else {
      fold({data}, to_self_.emplace_back(new_scratch(data.count), author_).first);
    }
  }
  add(std::move(line), own_lane_);
}

void Recorder::recv(const Stretch& into, Rank from) {
  if (from != premises.self)
    return add({.step = {.kind = StepKind::recv, .peers = {{from}}}, .write = into}, own_lane_);
  if (to_self_.empty()) throw Error{hnbc::Fault::mismatch, "no earlier send of this rank's goes to itself"};
  fold({to_self_.front().first}, into);
  to_self_.pop_front();
}

void Recorder::fold(std::vector<Stretch> operands, const Stretch& into) {
  if (operands.empty()) throw Error{hnbc::Fault::argument, "it has no operands"};
  if (operands.size() > 1) require_op();
  const StepKind kind = operands.size() == 1 ? StepKind::copy : StepKind::op;
  add({.step = {kind}, .reads = std::move(operands), .write = into}, own_lane_);
}

void Recorder::update(const Stretch& from, const Stretch& into, UpdateFunction function) {
  if (premises.element && function.item_bytes != premises.item_bytes) {
    throw Error{hnbc::Fault::datatype, "it takes items of " + std::to_string(function.item_bytes) +
                                           " bytes, but the buffers' have " +
                                           std::to_string(premises.item_bytes)};
  }
  const Element element = premises.element.value_or(Element::opaque);
  if (element != Element::opaque && function.element != Element::opaque && function.element != element)
    throw Error{hnbc::Fault::datatype, "it takes items of another type than the buffers'"};
  const auto id = static_cast<UpdateId>(script_.updates.size());
  script_.updates.push_back(std::move(function));
  add({.step = {.kind = StepKind::op, .update = id}, .reads = {into, from}, .write = into}, own_lane_);
}

void Recorder::next_round() {
  round_starts_.push_back(script_.lines.size());
  ++round_;
}

void Recorder::await_round(int ago) {
  if (ago < 1)
    throw Error{hnbc::Fault::argument, "await_round() needs 1 or more, not " + std::to_string(ago)};
  if (static_cast<std::size_t>(ago) >= round_starts_.size()) return;
  const std::size_t round = round_starts_.size() - 1 - ago;
  for (std::uint32_t line = round_starts_[round]; line < round_starts_[round + 1]; ++line)
    awaited_.push_back(line);
}

/// No step fuses across either end of a collective. So its tasks wait only for each other and for earlier
/// ones, and it cannot add a deadlock to the steps around it.
void Recorder::splice(Schedule schedule, const std::function<Stretch(const Region&)>& place,
                      std::uint32_t members, std::size_t identity) {
  boost::hash_combine(identity, identity_);
  const std::uint32_t first_round = round_;
  // Each step's first line, then the end.
  std::vector<std::uint32_t> starts{static_cast<std::uint32_t>(script_.lines.size())};
  seals_ = true;
  for (Step& step : schedule.steps) {
    Line line{.step = {.kind = step.kind, .peers = std::move(step.peers), .completes = step.completes},
              .members = members};
    for (const Region& read : step.reads) line.reads.push_back(place(read));
    if (step.write) line.write = place(*step.write);
    for (const std::uint32_t awaited : step.after) {
      if (starts[awaited] != starts[awaited + 1]) line.step.after.push_back(starts[awaited]);
    }
    round_ = first_round + step.round;
    add(std::move(line), lane_of(LaneKind::collective, identity));
    starts.push_back(script_.lines.size());
  }
  seals_ = true;
}

void Recorder::check_regions(const Line& line) const {
  const Stretch& model = line.model();
  for (const Stretch& read : line.reads) {
    if (read.count != model.count) {
      throw Error{hnbc::Fault::count, text_of(read) + " has " + count_of_items(read.count) + ", but " +
                                          text_of(model) + " has " + std::to_string(model.count)};
    }
    if (read != model && read.overlaps(model))
      throw Error{hnbc::Fault::buffer, text_of(read) + " overlaps " + text_of(model) + " in part"};
    if (is_scratch(read.buffer) &&
        !boost::icl::contains(written_[scratch_number(read.buffer)], interval_of(read)))
      throw Error{hnbc::Fault::buffer, "it reads " + text_of(read) + ", not all of which has been written"};
  }
  if (line.write && model.buffer == BufferId::input)
    throw Error{hnbc::Fault::buffer, "it writes " + text_of(model) + ", but the send buffer is read-only"};
}

Ordinal Recorder::next_ordinal(MessageCounts& counts, Rank peer, Lane lane) {
  const std::uint32_t number = counts[{peer, lane}]++;
  if (number == messages_per_lane) {
    throw Error{hnbc::Fault::count,
                "it makes more than 65536 messages to or from rank " + std::to_string(index(peer))};
  }
  return static_cast<Ordinal>(index(lane) * messages_per_lane + number);
}

void Recorder::add(Line line, Lane lane) {
  check_regions(line);
  Step& step = line.step;
  // An empty message does travel: its other end may disagree.
  const bool does_nothing = step.kind == StepKind::send || line.model().count == 0 ||
                            (step.kind == StepKind::copy && line.reads.front() == line.write);
  if (step.peers.empty() && does_nothing) return;

  if (line.write && is_scratch(line.write->buffer))
    written_[scratch_number(line.write->buffer)].add(interval_of(*line.write));
  for (Endpoint& end : step.peers)
    end.ordinal = next_ordinal(step.kind == StepKind::send ? sent_ : received_, end.peer, lane);
  step.after.insert(step.after.end(), awaited_.begin(), awaited_.end());
  step.round = round_;
  step.seals = std::exchange(seals_, false);
  line.author = author_;
  script_.lines.push_back(std::move(line));
}

}  // namespace hnbc::detail
