#pragma once

#include "engine/communicators/program_cache.hpp"
#include "engine/core.hpp"
#include "schedules/selection.hpp"

namespace hnbc::detail {

/// What turning a call of a new shape into a program takes, for a built-in collective and a user's schedule
/// alike: the program that grows, and the choices that the engine's settings and machine decide.
class Compiler {
 public:
  Compiler(Core& core, Communicator& communicator, const Call& call, const Shape& shape)
      : core_{core}, communicator_{communicator}, call_{call}, shape_{shape} {}

 protected:
  /// Whether elements can be folded as they arrive. The program's unit has been set.
  [[nodiscard]] Fusion fusion() const {
    return program_->unit <= least_fragment(core_.settings.chunk_bytes) ? Fusion::on : Fusion::off;
  }

  /// `bytes` is the size that all ranks know.
  [[nodiscard]] Situation situation(std::size_t bytes, const OpTraits& op) const {
    return {.collective = shape_.collective,
            .ranks = communicator_.size(),
            .bytes = bytes,
            .commutative = shape_.commutative,
            .one_node = communicator_.one_node(),
            .crowded = core_.topology.cores == Cores::shared,
            .inter = communicator_.is_inter(),
            .long_elements = fusion() == Fusion::off,
            .hierarchy = communicator_.hierarchy(),
            .association = op.association,
            .op_cost = op.cost};
  }

  /// By the engine's settings and the built-in rules.
  [[nodiscard]] const Algorithm& algorithm_for(const Situation& given) const {
    return select(given, core_.settings.algorithm, tuned_choice(core_.settings.tuning, given));
  }

  /// Results go round the cache if the call's buffers, of `bytes` in all, cannot stay in it anyway.
  [[nodiscard]] Stores stores_for(std::size_t bytes) const {
    return bytes >= core_.cache_share ? Stores::streaming : Stores::ordinary;
  }

  Core& core_;
  Communicator& communicator_;
  const Call& call_;
  const Shape& shape_;
  const ProgramPtr program_ = make_program(core_.pool);
};

}  // namespace hnbc::detail
