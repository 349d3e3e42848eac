#include "schedules/verifier/contract.hpp"

#include <stdexcept>

namespace hnbc::detail {
namespace {

Contract allreduce_contract(const Algorithm& algorithm, const Call& call) {
  Buffers buffers;
  std::vector<Fold> output;
  for (std::uint32_t block = 0; block < blocks_for(algorithm.split, call.ranks); ++block) {
    buffers.input.push_back(Length{block});
    output.push_back({Rank{0}, call.ranks, block});
  }
  buffers.output = buffers.input;
  if (call.in_place) buffers.in_place_at = 0;
  return {{call.ranks, buffers}, {call.ranks, output}, algorithm.needs};
}

}  // namespace

Contract contract_of(const Algorithm& algorithm, const Call& call) {
  switch (algorithm.collective) {
    case Collective::allreduce:
      return allreduce_contract(algorithm, call);
  }
  throw std::invalid_argument{"unknown collective"};
}

}  // namespace hnbc::detail
