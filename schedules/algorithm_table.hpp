#pragma once

#include "schedules/algorithm.hpp"
#include "schedules/algorithms/circulant.hpp"
#include "schedules/algorithms/direct.hpp"
#include "schedules/algorithms/direct_shares.hpp"
#include "schedules/algorithms/recursive_doubling.hpp"
#include "schedules/algorithms/ring.hpp"
#include "schedules/arguments.hpp"

namespace hnbc::detail {

/// Fits an algorithm that has no root to a row of the table.
template <void (*Build)(Builder&, const Group&, Region input, Region output)>
void rootless(Builder& b, const Arguments& call) {
  Build(b, call.group, call.input, call.output);
}

/// A row here is all that an algorithm needs to be forced by name and to be verified by the tests.
inline constexpr Algorithm algorithm_table[] = {
    {"recursive_doubling", Collective::allreduce, Needs::any_op, Split::whole,
     rootless<recursive_doubling_allreduce>,
     "floor(log2 p) rounds of n bytes; 2 more unless p is a power of two"},
    {"ring", Collective::allreduce, Needs::commutative_op, Split::block_per_rank, rootless<ring_allreduce>,
     "2(p-1) rounds, 2n(p-1)/p bytes in all"},
    {"circulant", Collective::allreduce, Needs::commutative_op, Split::block_per_rank,
     rootless<circulant_allreduce>, "2 ceil(log2 p) rounds, 2n(p-1)/p bytes in all"},
    {"direct", Collective::allreduce, Needs::any_op, Split::whole, rootless<direct_allreduce>,
     "1 round of p-1 messages, n(p-1) bytes in all"},
    {"direct_shares", Collective::allreduce, Needs::any_op, Split::block_per_rank,
     rootless<direct_shares_allreduce>, "2 rounds of p-1 messages, 2n(p-1)/p bytes in all"},
};

}  // namespace hnbc::detail
