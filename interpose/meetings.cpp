#include "interpose/meetings.hpp"

#include <algorithm>

#include "engine/library/group_of.hpp"
#include "interpose/progress.hpp"

namespace hnbc::interpose {
namespace {

using detail::check_mpi;

MPI_Comm world() { return Service::running()->world->get(); }

}  // namespace

std::optional<std::vector<WorldRank>> world_ranks_of(MPI_Group group) {
  if (Service::running() == nullptr || !Service::running()->world || group == MPI_GROUP_NULL)
    return std::nullopt;
  return detail::translate<WorldRank>(group, detail::GroupOf{world(), PMPI_Comm_group}.get());
}

void Topic::tell(WorldRank to) const {
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(PMPI_Isend(nullptr, 0, MPI_BYTE, static_cast<int>(to), tag_, world(), &request), "MPI_Isend");
  HNBC_LIBRARY(MPI_Request_free)(&request);
}

void Topic::await(WorldRank from) const {
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(PMPI_Irecv(nullptr, 0, MPI_BYTE, static_cast<int>(from), tag_, world(), &request), "MPI_Irecv");
  for (int heard = 0; heard == 0; take_turn(*Service::running())) {
    if (!Meeting::is_alone()) return void(HNBC_LIBRARY(MPI_Request_free)(&request));
    check_mpi(HNBC_LIBRARY(MPI_Test)(&request, &heard, MPI_STATUS_IGNORE), "MPI_Test");
  }
}

/// A dissemination barrier.
void await_groups(MPI_Group one, MPI_Group other, std::size_t tag) noexcept {
  as_a_precaution([&](Service& /*service*/) {
    std::optional<std::vector<WorldRank>> all = world_ranks_of(one);
    const std::optional<std::vector<WorldRank>> more = world_ranks_of(other);
    if (!all || !more) return;
    all->insert(all->end(), more->begin(), more->end());
    std::ranges::sort(*all);
    const std::size_t size = all->size();
    const auto self = static_cast<std::size_t>(
        std::ranges::find(*all, static_cast<WorldRank>(detail::rank_in(world()))) - all->begin());
    const Topic topic{Topic::Kind::new_communicator, tag};
    for (std::size_t distance = 1; self < size && distance < size; distance *= 2) {
      topic.tell((*all)[(self + distance) % size]);
      topic.await((*all)[(self + size - distance) % size]);
    }
  });
}

void await_both_sides(MPI_Comm local, int local_leader, MPI_Comm bridge, int remote_leader,
                      int tag) noexcept {
  await_members(local);
  as_a_precaution([&](Service& /*service*/) {
    if (detail::rank_in(local) != static_cast<std::size_t>(local_leader)) return;
    const detail::GroupOf reached{bridge,
                                  detail::is_inter(bridge) ? PMPI_Comm_remote_group : PMPI_Comm_group};
    int leader = MPI_UNDEFINED;
    check_mpi(PMPI_Group_translate_ranks(reached.get(), 1, &remote_leader,
                                         detail::GroupOf{world(), PMPI_Comm_group}.get(), &leader),
              "MPI_Group_translate_ranks");
    if (leader == MPI_UNDEFINED) return;
    const Topic topic{Topic::Kind::new_communicator, static_cast<std::size_t>(tag)};
    topic.tell(static_cast<WorldRank>(leader));
    topic.await(static_cast<WorldRank>(leader));
  });
  await_members(local);
}

}  // namespace hnbc::interpose
