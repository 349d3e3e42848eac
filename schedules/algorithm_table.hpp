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
#include "schedules/algorithms/fixed_shares.hpp"
#include "schedules/algorithms/fixed_tree.hpp"
#include "schedules/algorithms/leaders.hpp"
#include "schedules/algorithms/neighbours.hpp"
#include "schedules/algorithms/pairwise.hpp"
#include "schedules/algorithms/recursive_doubling.hpp"
#include "schedules/algorithms/ring.hpp"
#include "schedules/algorithms/scatter_allgather.hpp"
#include "schedules/algorithms/trees.hpp"
#include "schedules/hierarchical/long_blocks.hpp"
#include "schedules/hierarchical/merged_alltoall.hpp"
#include "schedules/hierarchical/merged_blocks.hpp"
#include "schedules/hierarchical/scans.hpp"
#include "schedules/hierarchical/vectors.hpp"

namespace hnbc::detail::table {

using enum Collective;
using enum Scope;
using enum Needs;
using enum Split;
using enum Domains;
using enum Prefix;
using enum Association;

/// A row here is all that an algorithm needs to be forced by name and to be verified by the tests.
/// Unless it says otherwise, it is for intracommunicators, takes any op, leaves the vector whole and is flat.
inline constexpr Algorithm rows[] = {
    // A barrier is an allreduce whose op does not mind getting an input twice.
    {barrier, "direct", rootless<direct_allreduce>, both},
    {barrier, "dissemination", rootless<dissemination_barrier>},
    {barrier, "leaders_knomial", two_groups<leaders_allreduce<knomial_tree>>, inter},
    {barrier, "nodes_dissemination", by_rail<nodes_allreduce<dissemination_barrier>>, intra, any_op, whole,
     all},

    {bcast, "direct", broadcast<direct_bcast>, both},
    {bcast, "knomial", broadcast<tree_bcast<knomial_tree>>, both},
    {bcast, "binary", broadcast<tree_bcast<binary_tree>>, both},
    {bcast, "chain", broadcast<tree_bcast<chain_tree>>, both},
    {bcast, "scatter_allgather", broadcast<scatter_allgather_bcast>, both, any_op, shares},
    {bcast, "nodes_knomial", by_rail_rooted<nodes_bcast<same_trees<shallow_tree>>>, intra, any_op, whole,
     all},
    {bcast, "rails_turned", by_rail_rooted<nodes_bcast<turned_trees>>, intra, any_op, rails, all},

    {reduce, "direct", rooted<direct_reduce>, both},
    {reduce, "knomial", rooted<tree_reduce<knomial_tree>>, both},
    {reduce, "binary", rooted<tree_reduce<binary_tree>>, both},
    {reduce, "chain", rooted<tree_reduce<chain_tree>>, both, commutative_op},
    {reduce, "circulant", rooted<circulant_reduce>, both, commutative_op, shares},
    {reduce, "direct_shares", rooted<direct_shares_reduce>, both, any_op, shares},
    {reduce, "nodes_knomial", by_rail_rooted<nodes_reduce<same_trees<shallow_tree>>>, intra, any_op, whole,
     all},
    {reduce, "rails_binary", by_rail_rooted<nodes_reduce<same_trees<binary_tree>>>, intra, any_op, rails,
     all},
    {reduce, "rails_turned", by_rail_rooted<nodes_reduce<turned_trees>>, intra, commutative_op, rails, all},

    {allreduce, "direct", rootless<direct_allreduce>, both},
    {allreduce, "recursive_doubling", rootless<recursive_doubling_allreduce>},
    {allreduce, "circulant", rootless<circulant_allreduce>, intra, commutative_op, shares},
    {allreduce, "ring", rootless<ring_allreduce>, intra, commutative_op, shares},
    {allreduce, "direct_shares", two_groups<direct_shares_allreduce>, both, any_op, shares},
    {allreduce, "leaders_knomial", two_groups<leaders_allreduce<knomial_tree>>, inter},
    {allreduce, "nodes_doubling", by_rail<nodes_allreduce<recursive_doubling_allreduce>>, intra, any_op,
     whole, all},
    {allreduce, "rails_doubling", by_rail<nodes_allreduce<recursive_doubling_allreduce>>, intra, any_op,
     rails, all},
    {allreduce, "rails_circulant", by_rail<nodes_allreduce<circulant_allreduce>>, intra, commutative_op,
     rail_shares, all},
    {allreduce, "rails_direct", by_rail<nodes_allreduce<direct_shares_within>>, intra, any_op, rail_shares,
     all},

    {reduce_scatter, "direct", overlap_safe<rootless<direct_reduce_scatter>>},
    {reduce_scatter, "knomial", overlap_safe<rootless<tree_reduce_scatter<knomial_tree>>>},
    {reduce_scatter, "circulant", overlap_safe<rootless<circulant_reduce_scatter>>, intra, commutative_op},
    {reduce_scatter, "ring", overlap_safe<rootless<ring_reduce_scatter>>, intra, commutative_op},
    {reduce_scatter, "leaders", two_groups<leaders_reduce_scatter<direct_reduce>>, inter},
    {reduce_scatter, "leaders_binary", two_groups<leaders_reduce_scatter<tree_reduce<binary_tree>>>, inter},
    {reduce_scatter, "nodes_direct", overlap_safe<seated<nodes_reduce_scatter>>, intra, any_op, whole, runs},
    {reduce_scatter, "rails_direct", overlap_safe<seated<rails_reduce_scatter>>, intra, any_op, whole, all},

    {reduce_scatter_block, "direct", rootless<direct_reduce_scatter>},
    {reduce_scatter_block, "knomial", rootless<tree_reduce_scatter<knomial_tree>>},
    {reduce_scatter_block, "circulant", rootless<circulant_reduce_scatter>, intra, commutative_op},
    {reduce_scatter_block, "ring", rootless<ring_reduce_scatter>, intra, commutative_op},
    {reduce_scatter_block, "leaders", two_groups<leaders_reduce_scatter<direct_reduce>>, inter},
    {reduce_scatter_block, "leaders_binary", two_groups<leaders_reduce_scatter<tree_reduce<binary_tree>>>,
     inter},
    {reduce_scatter_block, "nodes_direct", seated<nodes_reduce_scatter>, intra, any_op, whole, all},
    {reduce_scatter_block, "rails_direct", seated<rails_reduce_scatter>, intra, any_op, whole, all},

    {scan, "direct", rootless<direct_scan>},
    {scan, "doubling", rootless<doubling_scan>},
    {scan, "chain", rootless<chain_scan>},
    {scan, "nodes_doubling", by_rail<nodes_doubling_scan<inclusive>>, intra, any_op, whole, runs},
    {scan, "rails_doubling", by_rail<nodes_doubling_scan<inclusive>>, intra, any_op, rails, runs},
    {scan, "nodes_chain", by_rail<nodes_chain_scan<inclusive>>, intra, any_op, whole, runs},

    {exscan, "direct", rootless<direct_exscan>},
    {exscan, "doubling", rootless<doubling_exscan>},
    {exscan, "chain", rootless<chain_exscan>},
    {exscan, "nodes_doubling", by_rail<nodes_doubling_scan<exclusive>>, intra, any_op, whole, runs},
    {exscan, "rails_doubling", by_rail<nodes_doubling_scan<exclusive>>, intra, any_op, rails, runs},
    {exscan, "nodes_chain", by_rail<nodes_chain_scan<exclusive>>, intra, any_op, whole, runs},

    {reduce, "fixed_tree", rooted<fixed_tree_reduce>, both, any_op, whole, none, fixed},
    {reduce, "fixed_shares", rooted<fixed_shares_reduce>, both, any_op, shares, none, fixed},
    {allreduce, "fixed_tree", two_groups<fixed_tree_allreduce>, both, any_op, whole, none, fixed},
    {allreduce, "fixed_shares", two_groups<fixed_shares_allreduce>, both, any_op, shares, none, fixed},
    {reduce_scatter, "fixed_tree", two_groups<leaders_reduce_scatter<fixed_tree_reduce>>, inter, any_op,
     whole, none, fixed},
    {reduce_scatter, "fixed_shares", overlap_safe<rootless<fixed_shares_reduce_scatter>>, intra, any_op,
     whole, none, fixed},
    {reduce_scatter_block, "fixed_tree", two_groups<leaders_reduce_scatter<fixed_tree_reduce>>, inter, any_op,
     whole, none, fixed},
    {reduce_scatter_block, "fixed_shares", rootless<fixed_shares_reduce_scatter>, intra, any_op, whole, none,
     fixed},
    {scan, "fixed_tree", rootless<fixed_tree_scan>, intra, any_op, whole, none, fixed},
    {exscan, "fixed_tree", rootless<shifted_scan<fixed_tree_scan>>, intra, any_op, whole, none, fixed},

    {gather, "direct", rooted<direct_gather>, both},
    {gather, "knomial", rooted<tree_gather<knomial_tree>>},
    {gather, "nodes_knomial", seated_rooted<nodes_gather<knomial_tree>>, intra, any_op, whole, all},
    {gather, "nodes_direct", seated_rooted<nodes_gather<star_tree>>, intra, any_op, whole, runs},
    {gatherv, "direct", rooted<direct_gather>, both},

    {scatter, "direct", rooted<direct_scatter>, both},
    {scatter, "knomial", rooted<tree_scatter<knomial_tree>>},
    {scatter, "nodes_knomial", seated_rooted<nodes_scatter<shallow_tree>>, intra, any_op, whole, all},
    {scatter, "nodes_direct", seated_rooted<nodes_scatter<star_tree>>, intra, any_op, whole, runs},
    {scatterv, "direct", rooted<direct_scatter>, both},

    {allgather, "direct", rootless<direct_allgather>, both},
    {allgather, "circulant", rootless<circulant_allgather>},
    {allgather, "ring", rootless<ring_allgather>},
    {allgather, "nodes_circulant", seated<nodes_allgather>, intra, any_op, whole, all},
    {allgather, "rails_direct", seated<rails_allgather>, intra, any_op, whole, all},

    {allgatherv, "direct", rootless<direct_allgather>, both},
    {allgatherv, "circulant", rootless<circulant_allgatherv>},
    {allgatherv, "ring", rootless<ring_allgather>},
    {allgatherv, "nodes_circulant", seated<nodes_allgatherv>, intra, any_op, whole, runs},
    {allgatherv, "rails_direct", seated<rails_allgather>, intra, any_op, whole, all},

    {alltoall, "direct", rootless<direct_alltoall>, both},
    {alltoall, "bruck", rootless<bruck_alltoall>},
    {alltoall, "pairwise", two_groups<pairwise_alltoall>, both},
    {alltoall, "nodes_direct", seated<nodes_alltoall>, intra, any_op, whole, all},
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
