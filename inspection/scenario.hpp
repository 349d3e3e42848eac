#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "inspection/inspection.hpp"
#include "inspection/seating.hpp"
#include "schedules/traffic.hpp"
#include "schedules/verifier/call.hpp"

namespace hnbc::inspection {

/// Why the algorithm would not give the right result, if that is so.
[[nodiscard]] std::optional<std::string> obstacle_to(const Algorithm& algorithm, const Situation& situation);

/// The same for one that is given by name, and that the collective may lack.
[[nodiscard]] std::optional<std::string> obstacle_to(std::string_view name, const Situation& situation);

/// What the messages of one level, or of all, add up to.
struct Flow {
  std::uint32_t rounds = 0;
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;
  std::uint64_t most_sent = 0;  ///< by one domain of the level
  std::uint64_t most_received = 0;
};

/// A question that has been checked, with the algorithm that the engine would choose for it.
class Scenario {
 public:
  explicit Scenario(const Question& asked);

  /// What selection sees and chooses for a call that is like this one but for its size.
  [[nodiscard]] Situation situation_at(std::size_t bytes) const;
  [[nodiscard]] Choice choice_at(std::size_t bytes) const;
  [[nodiscard]] const Algorithm& algorithm() const { return *choice.algorithm; }
  /// Whether the call has one vector, and not a block for each rank or neighbour.
  [[nodiscard]] bool has_vector() const;

  [[nodiscard]] Plan plan_of(Rank rank) const;
  /// The length of a region of that rank, whose plan has this `split`.
  [[nodiscard]] std::size_t bytes_of(Rank rank, const Pieces& split, Side shape, Blocks blocks) const;
  [[nodiscard]] std::size_t bytes_of(Rank rank, const Plan& plan, const Region& region) const {
    return bytes_of(rank, plan.split, region.shape, {region.first, region.count});
  }
  /// With no level, of all messages and by rank.
  [[nodiscard]] Flow flow_of(const JoinedPlans& plans, std::optional<Level> level) const;

  /// "allreduce of 1 MiB on 8 ranks in 2 nodes".
  [[nodiscard]] std::string headline() const;

  const Question& question;
  const Seating seating;
  const std::size_t unit;  ///< on multiples of which a vector is cut
  const Call call;
  const Situation situation;
  const Choice choice;
};

}  // namespace hnbc::inspection
