#include "engine/collectives/operation.hpp"

#include "engine/collectives/buffers.hpp"
#include "engine/collectives/compile_call.hpp"
#include "engine/collectives/ops.hpp"
#include "engine/collectives/part.hpp"
#include "schedules/custom/recipe.hpp"

namespace hnbc::detail {
namespace {

/// The blocks of whichever buffers of a v or w call this rank has. They last until the next call.
[[gnu::noinline]] std::span<const BlockShape> blocks_of(Core& core, Communicator& communicator,
                                                        const Call& call, const Part& part) {
  const Description& description = description_of(call.collective);
  const auto read = [&](const Memory& memory, const BufferRule& rule, const char* name) {
    if (rule.lengths == Lengths::equal) return;
    read_blocks(*memory.tables, rule.blocks, communicator, name, core.quiet_comm(), core.block_shapes);
  };
  core.block_shapes.clear();
  if (part.sends || input_is_in_receive_buffer(description, part)) {
    read(call.send, description.send, description.reduces ? "the call" : send_name);
  }
  if (part.receives) read(call.receive, description.receive, receive_name);
  return core.block_shapes;
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse_overlap() {
  refuse(Fault::buffer, send_name,
         " overlaps the receive buffer; to use one for both, pass hnbc::in_place or MPI_IN_PLACE");
}

/// Answers whether the buffers are apart.
bool enter_addresses(const CachedProgram& cached, const Memory& send, const Memory& receive,
                     Operands& operands) {
  // A program that has one buffer names it as either side, and one that has none names its own memory.
  operands.output =
      cached.shape.receive.type != nullptr ? reinterpret_cast<std::uintptr_t>(receive.address) : 0;
  operands.input =
      cached.shape.send.type != nullptr ? reinterpret_cast<std::uintptr_t>(send.address) : operands.output;
  return check_addresses(cached, operands);
}

/// Gives the address that stands for `input` in the copy.
[[gnu::cold, gnu::noinline]] std::uintptr_t copy_aside(Core& core, std::uintptr_t input,
                                                       const Footprint& footprint, Holdings& holdings) {
  std::byte* copy = holdings.allocate(footprint.run);
  core.progress.devices.read_now(Place{input + footprint.first_byte}, copy, footprint.run);
  return reinterpret_cast<std::uintptr_t>(copy) - footprint.first_byte;
}

/// Keeps a user's schedule and its op, if it has one. It gives the op's state.
[[gnu::noinline]] void* hold_schedule(const Call& call, MPI_Comm quiet, Shape& shape, Holdings& holdings) {
  shape.recipe = holdings.make<std::shared_ptr<Recipe>>(*call.recipe)->id;
  return call.op.form == Op::Form::none ? nullptr : hold_op(call.op, call.receive, quiet, shape, holdings);
}

}  // namespace

Operation::Operation(Core& core, Communicator& communicator, const Call& call) : holdings{core.pool} {
  const Description& description = description_of(call.collective);
  const Part part{call, description, communicator};
  Shape shape;
  shape.collective = call.collective;
  shape.root = call.root;
  shape.in_place = part.in_place;
  shape.reproducible = call.options.reproducible;
  if (part.sends) shape.send = shape_of(call.send, send_name, core.quiet_comm());
  if (part.receives) shape.receive = shape_of(call.receive, receive_name, core.quiet_comm());
  if (description.reduces && (part.sends || part.receives)) {
    operands.op_state =
        hold_op(call.op, part.sends ? call.send : call.receive, core.quiet_comm(), shape, holdings);
  } else if (call.recipe != nullptr) [[unlikely]] {
    operands.op_state = hold_schedule(call, core.quiet_comm(), shape, holdings);
  }
  std::span<const BlockShape> blocks;
  if (call.send.tables != nullptr || call.receive.tables != nullptr)
    blocks = blocks_of(core, communicator, call, part);

  cached = communicator.programs.find(shape, blocks);
  if (cached == nullptr) [[unlikely]]
    cached = &compile_call(core, communicator, call, shape, blocks);
  if (!enter_addresses(*cached, call.send, call.receive, operands)) [[unlikely]] {
    if (call.overlap == Overlap::refuse || !cached->send.whole) refuse_overlap();
    operands.input = copy_aside(core, operands.input, cached->send, holdings);
  }
  borrows = !call.owns_value && (part.sends || part.receives);
  if (call.send.keeper != nullptr || call.receive.keeper != nullptr) [[unlikely]] {
    keep_owned(call.send, call.receive, holdings);
    borrows =
        (part.sends && call.send.keeper == nullptr) || (part.receives && call.receive.keeper == nullptr);
  }
  if (call.owns_value) {
    const std::size_t bytes = cached->program->size;
    std::byte* values = holdings.allocate(2 * bytes);
    Place{operands.input}.read(values, bytes);
    operands.input = reinterpret_cast<std::uintptr_t>(values);
    operands.output = operands.input + bytes;
  }
}

[[gnu::noinline]] void keep_owned(const Memory& send, const Memory& receive, Holdings& holdings) {
  for (const Memory* memory : {&send, &receive}) {
    if (memory->keeper != nullptr) holdings.make<std::shared_ptr<void>>(*memory->keeper);
  }
}

void locate(const CachedProgram& cached, const Memory& send, const Memory& receive, Operands& operands) {
  if (!enter_addresses(cached, send, receive, operands)) refuse_overlap();
}

[[gnu::noinline]] void refuse_communicator(const Call& call) {
  if (call.comm == MPI_COMM_NULL) throw Error{Fault::communicator, "comm is MPI_COMM_NULL"};
  if (call.options.engine != nullptr) {
    throw Error{Fault::no_engine, "options.engine is closed, or was not made on all the processes of comm"};
  }
  throw Error{
      Fault::no_engine,
      "no engine covers comm; after MPI_Init, write `hnbc::Engine engine{MPI_COMM_WORLD};` on all ranks "
      "and keep it alive"};
}

}  // namespace hnbc::detail
