#pragma once

#include <string>

#include "engine/diagnosis/observation.hpp"
#include "engine/transport/network.hpp"

namespace hnbc::detail {

/// What a pending request waits for, such as "waits in step 2 of 3 (recv+op) for data from rank 1".
[[nodiscard]] std::string wait_words(const Observation& observation, const Network& network);

}  // namespace hnbc::detail
