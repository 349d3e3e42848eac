// The public Region and Builder, apart from the built-in collectives.

#include <algorithm>
#include <string>
#include <utility>

#include "hnbc/builder.hpp"
#include "schedules/block_lengths.hpp"
#include "schedules/custom/recorder.hpp"

namespace hnbc {

Region Region::slice(std::size_t first, std::size_t count) const {
  if (first > size_ || count > size_ - first) {
    throw Error{Fault::buffer, "slice(" + std::to_string(first) + ", " + std::to_string(count) +
                                   ") reaches outside a region of " + detail::count_of_items(size_)};
  }
  Region result = *this;
  result.first_ += first;
  result.size_ = count;
  return result;
}

Region Region::part(int which, int parts) const {
  if (which < 0 || which >= parts)
    throw Error{Fault::argument,
                "there is no part " + std::to_string(which) + " of " + std::to_string(parts)};
  const detail::BlockLengths lengths{static_cast<std::uint32_t>(parts), size_, 1};
  return slice(lengths.between(0, which), lengths.between(which, which + 1));
}

int Builder::rank() const { return static_cast<int>(recorder_.premises.self); }
int Builder::ranks() const { return static_cast<int>(recorder_.premises.situation.ranks); }

std::vector<Group> Builder::nodes() const {
  const detail::Hierarchy& hierarchy = *recorder_.premises.situation.hierarchy;
  std::vector<Group> groups(hierarchy.nodes());
  for (int each = 0; each < ranks(); ++each)
    groups[hierarchy.node_of(static_cast<detail::Rank>(each))].push_back(each);
  return groups;
}

Region Builder::input() const {
  const std::optional<std::size_t>& items = recorder_.premises.input_items;
  return items ? recorder_.region_of({detail::BufferId::input, 0, *items}) : output();
}

Region Builder::output() const {
  return recorder_.region_of({detail::BufferId::output, 0, recorder_.premises.output_items});
}

Region Builder::scratch(std::size_t count) { return recorder_.region_of(recorder_.new_scratch(count)); }

void Builder::send(Region data, int to) {
  recorder_.step("send", [&] { recorder_.send(recorder_.stretch_of(data), {recorder_.rank_of(to)}); });
}

void Builder::send(Region data, const Group& to) {
  recorder_.step("send", [&] {
    std::vector<detail::Rank> others = recorder_.members_of(to);
    std::erase(others, recorder_.premises.self);
    recorder_.send(recorder_.stretch_of(data), others);
  });
}

Region Builder::recv(Region into, int from) {
  recorder_.step("recv", [&] { recorder_.recv(recorder_.stretch_of(into), recorder_.rank_of(from)); });
  return into;
}

Region Builder::op(const std::vector<Region>& operands, Region into) {
  recorder_.step("op", [&] {
    std::vector<detail::Stretch> reads(operands.size());
    std::transform(operands.begin(), operands.end(), reads.begin(),
                   [this](const Region& operand) { return recorder_.stretch_of(operand); });
    recorder_.fold(std::move(reads), recorder_.stretch_of(into));
  });
  return into;
}

Region Builder::copy(Region data, Region into) {
  recorder_.step("copy", [&] { recorder_.fold({recorder_.stretch_of(data)}, recorder_.stretch_of(into)); });
  return into;
}

Region Builder::add_update(Region from, Region into, detail::UpdateFunction function) {
  recorder_.step("update", [&] {
    recorder_.update(recorder_.stretch_of(from), recorder_.stretch_of(into), std::move(function));
  });
  return into;
}

void Builder::next_round() { recorder_.next_round(); }
void Builder::await_round(int ago) { recorder_.await_round(ago); }

}  // namespace hnbc
