#pragma once

#include "schedules/adapters.hpp"
#include "schedules/algorithm.hpp"
#include "schedules/algorithms/bruck.hpp"
#include "schedules/algorithms/chain_scan.hpp"
#include "schedules/algorithms/circulant.hpp"
#include "schedules/algorithms/direct_folds.hpp"
#include "schedules/algorithms/direct_moves.hpp"
#include "schedules/algorithms/direct_shares.hpp"
#include "schedules/algorithms/dissemination.hpp"
#include "schedules/algorithms/doubling_scan.hpp"
#include "schedules/algorithms/leaders.hpp"
#include "schedules/algorithms/neighbours.hpp"
#include "schedules/algorithms/pairwise.hpp"
#include "schedules/algorithms/recursive_doubling.hpp"
#include "schedules/algorithms/ring.hpp"
#include "schedules/algorithms/scatter_allgather.hpp"
#include "schedules/algorithms/trees.hpp"

namespace hnbc::detail::table {

using enum Collective;
using enum Scope;
using enum Needs;
using enum Split;

/// A row here is all that an algorithm needs to be forced by name and to be verified by the tests.
/// Unless it says otherwise, it is for intracommunicators, takes any op and leaves the vector whole.
inline constexpr Algorithm rows[] = {
    // A barrier is an allreduce whose op does not mind getting an input twice.
    {barrier, "direct", rootless<direct_allreduce>, both},
    {barrier, "dissemination", rootless<dissemination_barrier>},
    {barrier, "leaders_knomial", two_groups<leaders_allreduce<knomial_tree>>, inter},

    {bcast, "direct", broadcast<direct_bcast>, both},
    {bcast, "knomial", broadcast<tree_bcast<knomial_tree>>, both},
    {bcast, "binary", broadcast<tree_bcast<binary_tree>>, both},
    {bcast, "chain", broadcast<tree_bcast<chain_tree>>, both},
    {bcast, "scatter_allgather", broadcast<scatter_allgather_bcast>, both, any_op, shares},

    {reduce, "direct", rooted<direct_reduce>, both},
    {reduce, "knomial", rooted<tree_reduce<knomial_tree>>, both},
    {reduce, "binary", rooted<tree_reduce<binary_tree>>, both},
    {reduce, "chain", rooted<tree_reduce<chain_tree>>, both, commutative_op},
    {reduce, "circulant", rooted<circulant_reduce>, both, commutative_op, shares},
    {reduce, "direct_shares", rooted<direct_shares_reduce>, both, any_op, shares},

    {allreduce, "direct", rootless<direct_allreduce>, both},
    {allreduce, "recursive_doubling", rootless<recursive_doubling_allreduce>},
    {allreduce, "circulant", rootless<circulant_allreduce>, intra, commutative_op, shares},
    {allreduce, "ring", rootless<ring_allreduce>, intra, commutative_op, shares},
    {allreduce, "direct_shares", two_groups<direct_shares_allreduce>, both, any_op, shares},
    {allreduce, "leaders_knomial", two_groups<leaders_allreduce<knomial_tree>>, inter},

    {reduce_scatter, "direct", overlap_safe<direct_reduce_scatter>},
    {reduce_scatter, "knomial", overlap_safe<tree_reduce_scatter<knomial_tree>>},
    {reduce_scatter, "circulant", overlap_safe<circulant_reduce_scatter>, intra, commutative_op},
    {reduce_scatter, "ring", overlap_safe<ring_reduce_scatter>, intra, commutative_op},
    {reduce_scatter, "leaders", two_groups<leaders_reduce_scatter<direct_reduce>>, inter},
    {reduce_scatter, "leaders_binary", two_groups<leaders_reduce_scatter<tree_reduce<binary_tree>>>, inter},

    {reduce_scatter_block, "direct", rootless<direct_reduce_scatter>},
    {reduce_scatter_block, "knomial", rootless<tree_reduce_scatter<knomial_tree>>},
    {reduce_scatter_block, "circulant", rootless<circulant_reduce_scatter>, intra, commutative_op},
    {reduce_scatter_block, "ring", rootless<ring_reduce_scatter>, intra, commutative_op},
    {reduce_scatter_block, "leaders", two_groups<leaders_reduce_scatter<direct_reduce>>, inter},
    {reduce_scatter_block, "leaders_binary", two_groups<leaders_reduce_scatter<tree_reduce<binary_tree>>>,
     inter},

    {scan, "direct", rootless<direct_scan>},
    {scan, "doubling", rootless<doubling_scan>},
    {scan, "chain", rootless<chain_scan>},

    {exscan, "direct", rootless<direct_exscan>},
    {exscan, "doubling", rootless<doubling_exscan>},
    {exscan, "chain", rootless<chain_exscan>},

    {gather, "direct", rooted<direct_gather>, both},
    {gather, "knomial", rooted<tree_gather<knomial_tree>>},
    {gatherv, "direct", rooted<direct_gather>, both},

    {scatter, "direct", rooted<direct_scatter>, both},
    {scatter, "knomial", rooted<tree_scatter<knomial_tree>>},
    {scatterv, "direct", rooted<direct_scatter>, both},

    {allgather, "direct", rootless<direct_allgather>, both},
    {allgather, "circulant", rootless<circulant_allgather>},
    {allgather, "ring", rootless<ring_allgather>},

    {allgatherv, "direct", rootless<direct_allgather>, both},
    {allgatherv, "circulant", rootless<circulant_allgatherv>},
    {allgatherv, "ring", rootless<ring_allgather>},

    {alltoall, "direct", rootless<direct_alltoall>, both},
    {alltoall, "bruck", rootless<bruck_alltoall>},
    {alltoall, "pairwise", two_groups<pairwise_alltoall>, both},
    {alltoallv, "direct", rootless<direct_alltoall>, both},
    {alltoallv, "pairwise", two_groups<pairwise_alltoall>, both},
    {alltoallw, "direct", rootless<direct_alltoall>, both},
    {alltoallw, "pairwise", two_groups<pairwise_alltoall>, both},

    {neighbor_allgather, "direct", neighbourly<neighbours_allgather>},
    {neighbor_allgatherv, "direct", neighbourly<neighbours_allgather>},
    {neighbor_alltoall, "direct", neighbourly<neighbours_alltoall>},
    {neighbor_alltoallv, "direct", neighbourly<neighbours_alltoall>},
    {neighbor_alltoallw, "direct", neighbourly<neighbours_alltoall>},
};

}  // namespace hnbc::detail::table
