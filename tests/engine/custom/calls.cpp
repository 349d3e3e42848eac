#include "calls.hpp"

#include <algorithm>
#include <sstream>

#include "support/engine_fixture.hpp"

namespace hnbc::test {

void call_on_vectors(Builder& b, Computes kind, Region from, Region into, int root, const Via& via) {
  const auto own_part = [&](Region whole) {
    if (!via.group) return whole.part(b.rank(), b.ranks());
    return whole.part(std::ranges::find(*via.group, b.rank()) - via.group->begin(), via.group->size());
  };
  const auto at_root = [&](Region region) { return b.rank() == root ? region : Region{}; };
  switch (kind) {
      // clang-format off
    case Computes::anything:       break;
    case Computes::bcast:          b.bcast(into, root, via); break;
    case Computes::reduce:         b.reduce(from, at_root(into), root, via); break;
    case Computes::allreduce:      b.allreduce(from, into, via); break;
    case Computes::scan:           b.scan(from, into, via); break;
    case Computes::exscan:         b.exscan(from, into, via); break;
    case Computes::reduce_scatter: b.reduce_scatter(from, own_part(into), via); break;
    case Computes::allgather:      b.allgather(own_part(from), into, via); break;
    case Computes::gather:         b.gather(own_part(from), at_root(into), root, via); break;
    case Computes::scatter:        b.scatter(at_root(from), own_part(into), root, via); break;
    case Computes::alltoall:       b.alltoall(from, into, via); break;
      // clang-format on
  }
}

std::vector<std::string> algorithms_of(Computes kind, Parts parts, Order order) {
  const auto write = [&](Builder& b) {
    call_on_vectors(b, kind, b.output(), b.output(), 0, {.algorithm = "?"});
  };
  const Scenario scenario{.output = {parts == Parts::equal ? 2U : 3U}, .commutative = order == Order::any};
  const std::string message = error_of([&] { verify({"probe", write}, scenario); }).value().what();
  const std::string lead = "; there are ";
  std::istringstream list{message.substr(message.find(lead) + lead.size())};
  std::vector<std::string> names;
  for (std::string name; std::getline(list >> std::ws, name, ',');) names.push_back(name);
  return names;
}

}  // namespace hnbc::test
