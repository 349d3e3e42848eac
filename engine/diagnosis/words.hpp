// How errors, reports and traces speak of calls, ranks and steps.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/communicators/communicator.hpp"
#include "engine/diagnosis/gist.hpp"

namespace hnbc::detail {

[[nodiscard]] std::string_view collective_name(const Signature& signature);
[[nodiscard]] std::string_view algorithm_name(const Signature& signature);

/// "reduce of 800 bytes (MPI_SUM on double, root 2, chain)". Only a rank's own schedules have a name.
[[nodiscard]] std::string call_words(const Gist& gist, const Communicator& communicator,
                                     std::string_view schedule_name = {});
/// "collective 7 on "MPI_COMM_WORLD""
[[nodiscard]] std::string place_words(Serial serial, const Communicator& communicator);
/// The call and its place.
[[nodiscard]] std::string request_words(const CollectiveRequest& request);

/// "ranks 1, 4-7". A long list is cut short.
[[nodiscard]] std::string rank_words(std::vector<Rank> ranks, const Communicator& communicator);
[[nodiscard]] std::string rank_words(Rank rank, const Communicator& communicator);

/// The steps that a task has fused, such as "recv+op+send".
[[nodiscard]] std::string step_words(const Task& task);

}  // namespace hnbc::detail
