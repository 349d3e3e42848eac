#include "engine/communicators/relay.hpp"

#include "engine/collectives/binding.hpp"
#include "schedules/selection.hpp"

namespace hnbc::detail {

[[gnu::noinline]] void Relay::prepare(Communicator& communicator, Pool& pool, Network& network) {
  const RankRange& others = communicator.peers();
  const RankRange& own = communicator.members();
  const auto neighbours =
      std::make_shared<Neighbourhood>(Neighbourhood{.sources = {others.rank(0)}, .destinations = {}});
  for (std::uint32_t other = 0; communicator.own_position() == 0 && other < others.size; ++other) {
    neighbours->destinations.emplace_back(others.rank(other));
  }
  const Algorithm& algorithm = select({.collective = Collective::neighbor_allgather,
                                       .ranks = communicator.size(),
                                       .bytes = 0,
                                       .commutative = true,
                                       .one_node = false,
                                       .crowded = false},
                                      {});

  const ProgramPtr program = make_program(pool);
  program->plan = compile({.algorithm = &algorithm,
                           .self = communicator.self,
                           .ranks = communicator.size(),
                           .root = Rank{},
                           .in_place = false,
                           .fusion = Fusion::on,
                           .neighbourhood = neighbours});
  program->signature.algorithm = number_of(algorithm);
  const auto contexts_of = [&](const RankRange& group) {
    return View{Place::at(&communicator.contexts_[group.first]), group.size * sizeof(ContextId)};
  };
  // The chunk size only matters to long messages.
  bind_tasks(
      *program,
      {{contexts_of(others), contexts_of(own)}, Fusion::on, Labels::message_length, std::size_t{1} << 20},
      communicator, network);

  ScheduledRequest& request =
      ScheduledRequest::create(communicator, communicator.relay_serial_, *program, {}, Holdings{pool});
  request.ranks_told = communicator.size();  // it could not address them all
  request.completion = {[](void* argument, const std::optional<Error>& error) noexcept {
                          auto& relayed = *static_cast<Communicator*>(argument);
                          relayed.broken = error;
                          relayed.stage_ = Communicator::Stage::relayed;
                        },
                        &communicator};
  communicator.relay_ = &request;
}

ScheduledRequest& Relay::take(Communicator& communicator) noexcept {
  address_outlets(*communicator.relay_->program, communicator);
  communicator.stage_ = Communicator::Stage::relaying;
  return *std::exchange(communicator.relay_, nullptr);
}

[[gnu::noinline]] void Relay::discard(Communicator& communicator) noexcept {
  if (communicator.relay_ != nullptr) ScheduledRequest::destroy(*std::exchange(communicator.relay_, nullptr));
}

}  // namespace hnbc::detail
