// The calls that make communicators, for a library that does not poll hnbc.

#include <mpi.h>

#include <functional>
#include <string_view>

#include "interpose/meetings.hpp"
#include "interpose/progress.hpp"

#if !defined(OPEN_MPI)

using namespace hnbc::interpose;

HNBC_PRECEDED(MPI_Comm_dup, 2, await_members(a0))
HNBC_PRECEDED(MPI_Comm_dup_with_info, 3, await_members(a0))
HNBC_PRECEDED(MPI_Comm_create, 3, await_members(a0))
HNBC_PRECEDED(MPI_Comm_split, 4, await_members(a0))
HNBC_PRECEDED(MPI_Comm_split_type, 5, await_members(a0))
HNBC_PRECEDED(MPI_Intercomm_merge, 3, await_members(a0))
HNBC_PRECEDED(MPI_Cart_create, 6, await_members(a0))
HNBC_PRECEDED(MPI_Cart_sub, 3, await_members(a0))
HNBC_PRECEDED(MPI_Graph_create, 6, await_members(a0))
HNBC_PRECEDED(MPI_Dist_graph_create, 9, await_members(a0))
HNBC_PRECEDED(MPI_Dist_graph_create_adjacent, 10, await_members(a0))
HNBC_PRECEDED(MPI_Comm_spawn, 8, await_members(a5))
HNBC_PRECEDED(MPI_Comm_spawn_multiple, 9, await_members(a6))
HNBC_PRECEDED(MPI_Comm_accept, 5, await_members(a3))
HNBC_PRECEDED(MPI_Comm_connect, 5, await_members(a3))

HNBC_PRECEDED(MPI_Comm_create_group, 4, Meeting{},
              await_groups(a1, MPI_GROUP_EMPTY, static_cast<std::size_t>(a2)))
HNBC_PRECEDED(MPI_Intercomm_create, 6, Meeting{}, await_both_sides(HNBC_ARGUMENTS(5)))

#if MPI_VERSION >= 4
namespace {
std::size_t number_for(const char* tag) { return tag == nullptr ? 0 : std::hash<std::string_view>{}(tag); }
}  // namespace

HNBC_PRECEDED(MPI_Comm_create_from_group, 5, Meeting{}, await_groups(a0, MPI_GROUP_EMPTY, number_for(a1)))
HNBC_PRECEDED(MPI_Intercomm_create_from_groups, 8, Meeting{}, await_groups(a0, a2, number_for(a4)))
#endif

#endif
