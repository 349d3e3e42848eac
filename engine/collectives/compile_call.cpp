#include "engine/collectives/compile_call.hpp"

#include <memory>
#include <optional>
#include <string>

#include "engine/collectives/arithmetic.hpp"
#include "engine/collectives/binding.hpp"
#include "engine/collectives/buffers.hpp"
#include "engine/collectives/compile_schedule.hpp"
#include "engine/collectives/compiler.hpp"
#include "engine/collectives/ops.hpp"
#include "engine/collectives/part.hpp"
#include "engine/diagnosis/declaration.hpp"
#include "operands/kernels.hpp"

namespace hnbc::detail {
namespace {

class CallCompiler : public Compiler {
 public:
  using Compiler::Compiler;

  CachedProgram compile(std::span<const BlockShape> blocks) {
    if (communicator_.is_inter() && !description_.between_groups) {
      refuse(Fault::communicator, "comm is an intercommunicator, on which MPI does not define ",
             name_of(call_.collective));
    }
    CachedProgram cached{
        .shape = shape_, .blocks = keep(blocks), .program = program_, .send = {}, .receive = {}};
    check_buffers(blocks);
    if (part_.sends) cached.send = send_->footprint;
    if (part_.receives) cached.receive = receive_->footprint;
    if (core_.settings.check) {
      program_->declarations = &program_->holdings.make<Declarations>(
          CheckedCall{call_, shape_, part_, send_ ? &*send_ : nullptr, receive_ ? &*receive_ : nullptr},
          communicator_);
    }
    if (call_.collective == Collective::barrier) use_tokens();
    if (send_ && receive_) check_alike();
    if (description_.reduces && (send_ || receive_)) {
      check_op(call_.op, shape_, any_buffer(), *program_);
      add_stages(shape_, any_buffer(), communicator_, *program_);
      op_traits_ = traits_of(shape_, any_buffer(), core_.settings);
    }
    bind();
    return cached;
  }

 private:
  std::span<const BlockShape> keep(std::span<const BlockShape> blocks) {
    if (blocks.empty()) return {};
    auto* copy = program_->holdings.allocate_array<BlockShape>(blocks.size());
    return {copy, std::uninitialized_copy(blocks.begin(), blocks.end(), copy)};
  }

  void check_buffers(std::span<const BlockShape> blocks) {
    const auto check = [&](const char* name, const Memory& memory, const BufferShape& shape,
                           const BufferRule& rule) {
      const std::size_t count = block_count(rule.blocks, communicator_);
      const std::size_t listed = rule.lengths == Lengths::equal ? 0 : count;
      const Argument argument{name, memory, shape, rule.lengths, count, blocks.first(listed)};
      blocks = blocks.subspan(listed);
      return check_buffer(argument, program_->holdings);
    };
    if (input_is_in_receive_buffer(description_, part_)) {
      send_ = receive_ = check(receive_name, call_.receive, shape_.receive, description_.send);
      receive_->view = {send_->view.place(0), own_bytes(Side::input)};
      return;
    }
    if (part_.sends) send_ = check(send_name, call_.send, shape_.send, description_.send);
    if (part_.receives) receive_ = check(receive_name, call_.receive, shape_.receive, description_.receive);
  }

  /// A barrier folds one byte that nobody looks at.
  void use_tokens() {
    std::byte* tokens = program_->holdings.allocate(2);
    tokens[0] = tokens[1] = std::byte{};
    send_.emplace().view = {Place::at(tokens), 1};
    receive_.emplace().view = {Place::at(tokens + 1), 1};
    program_->kernel = find_kernel(Predefined::bit_or, Element::byte);
  }

  [[nodiscard]] const Checked& any_buffer() const { return send_ ? *send_ : *receive_; }

  /// The length of a buffer's only block, or of this rank's own.
  [[nodiscard]] std::size_t own_bytes(Side side) const {
    const std::uint32_t block =
        description_.rule(side).blocks == Per::call ? 0 : communicator_.own_position();
    return (side == Side::input ? send_ : receive_)->view.length(block, block + 1);
  }

  /// What a rank sends to itself must fit where it receives that.
  void check_alike() const {
    if (description_.on_neighbours() || (communicator_.is_inter() && !description_.reduces)) return;
    if (own_bytes(Side::input) != own_bytes(Side::output)) {
      const auto has = [&](Side side) {
        return " has " + std::to_string(own_bytes(side)) +
               (description_.rule(side).blocks == Per::call ? " bytes" : " bytes for this rank");
      };
      refuse(Fault::count, send_name, has(Side::input) + ", but " + receive_name + has(Side::output));
    }
    if (description_.reduces && send_->element != receive_->element && own_bytes(Side::input) != 0) {
      refuse(Fault::datatype, send_name,
             " holds " + std::string{name_of(send_->element)} + ", but " + receive_name + " holds " +
                 std::string{name_of(receive_->element)});
    }
  }

  [[nodiscard]] Agreed agreement() const {
    if (!send_ && !receive_) return Agreed::nothing;
    return communicator_.is_inter() && description_.agreed != Agreed::vector ? Agreed::nothing
                                                                             : description_.agreed;
  }

  [[nodiscard]] std::size_t agreed_bytes() const {
    if (agreement() == Agreed::nothing) return 0;
    if (agreement() != Agreed::mean_block) return any_buffer().view.length(0, 1);
    return (description_.send.lengths == Lengths::counted ? send_ : receive_)->bytes / communicator_.size();
  }

  /// Results that overwrite their input are in the cache already.
  [[nodiscard]] Stores stores_for_results() const {
    const bool overwrites_input =
        part_.in_place && (description_.reduces || description_.send.blocks == description_.receive.blocks);
    if (overwrites_input) return Stores::ordinary;
    return stores_for((send_ ? send_->bytes : 0) + (receive_ ? receive_->bytes : 0));
  }

  void bind() {
    const Algorithm& algorithm = algorithm_for(situation(agreed_bytes(), op_traits_));
    program_->signature = {number_of(algorithm), shape_.op, Element::opaque};
    if (!send_ && !receive_) {
      program_->plan = core_.no_plan;
      return;
    }
    program_->root = root_of(call_, communicator_).value_or(Rank{});
    const bool labels_whole = agreement() == Agreed::vector || agreement() == Agreed::block;
    program_->size =
        labels_whole ? agreed_bytes() : std::max(send_ ? send_->bytes : 0, receive_ ? receive_->bytes : 0);
    // With no bytes, the ranks need not agree on a type either.
    if (description_.reduces && any_buffer().bytes != 0) program_->signature.element = any_buffer().element;

    program_->plan = core_.plans.get(
        {.algorithm = &algorithm,
         .self = communicator_.self,
         .ranks = communicator_.size(),
         .root = program_->root,
         .in_place = part_.in_place,
         .fusion = fusion(),
         .first_group = communicator_.first_group,
         .neighbourhood = description_.on_neighbours() ? communicator_.neighbourhood() : nullptr,
         .hierarchy = hierarchy_for(algorithm, communicator_.hierarchy(), shape_.commutative)});

    Binding binding{{any_buffer().view, (receive_ ? receive_ : send_)->view},
                    fusion(),
                    labels_whole ? Labels::whole_size : Labels::message_length,
                    core_.settings.chunk_bytes,
                    stores_for_results(),
                    core_.settings.skip_empty && !labels_whole ? Empties::skipped : Empties::sent};
    for (std::size_t side = 0; side < binding.sides.size(); ++side) {
      if (program_->plan->split[side] > 1)
        binding.sides[side].split(program_->plan->split[side], program_->unit);
    }
    bind_tasks(*program_, binding, communicator_, core_.network);
  }

  const Description& description_ = description_of(call_.collective);
  const Part part_{call_, description_, communicator_};
  std::optional<Checked> send_;
  std::optional<Checked> receive_;
  OpTraits op_traits_;
};

}  // namespace

const CachedProgram& compile_call(Core& core, Communicator& communicator, const Call& call,
                                  const Shape& shape, std::span<const BlockShape> blocks) {
  communicator.read_name();
  if (call.recipe != nullptr)
    return communicator.programs.add(compile_schedule(core, communicator, call, shape));
  return communicator.programs.add(CallCompiler{core, communicator, call, shape}.compile(blocks));
}

}  // namespace hnbc::detail
