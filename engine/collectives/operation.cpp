#include "engine/collectives/operation.hpp"

#include <string>

#include "engine/binding.hpp"
#include "engine/collectives/arguments.hpp"
#include "operands/kernels.hpp"

namespace hnbc::detail {
namespace {

[[noreturn, gnu::cold, gnu::noinline]] void refuse_unlike(const Checked& send, const Checked& receive) {
  if (send.bytes != receive.bytes) {
    throw Error{Fault::count, "the send buffer has " + std::to_string(send.bytes) +
                                  " bytes, but the receive buffer has " + std::to_string(receive.bytes)};
  }
  throw Error{Fault::datatype, "the send buffer holds " + std::string{name_of(send.element)} +
                                   ", but the receive buffer holds " + std::string{name_of(receive.element)}};
}

Argument send_buffer(const Call& call) { return {call.send, "the send buffer"}; }
Argument receive_buffer(const Call& call) { return {call.receive, "the receive buffer"}; }

/// Checks a call of a shape that is not in the cache, chooses its plan and binds it.
[[gnu::noinline]] const CachedProgram& compile_call(Core& core, Communicator& communicator, const Call& call,
                                                    const Shape& shape) {
  const ProgramPtr program = make_program(core.pool);
  const bool in_place = shape.send.type == nullptr;
  const Checked receive = check_buffer(receive_buffer(call), shape.receive, program->holdings);
  const Checked send = in_place ? receive : check_buffer(send_buffer(call), shape.send, program->holdings);
  if (send.bytes != receive.bytes || (send.element != receive.element && send.bytes != 0))
    refuse_unlike(send, receive);
  check_op(call, shape, receive, *program);

  const Algorithm& algorithm = select({Collective::allreduce, communicator.size(), receive.bytes,
                                       shape.commutative, communicator.one_node(), core.topology.crowded},
                                      core.settings.algorithm);
  const Fusion fusion = program->unit <= least_fragment(core.settings.chunk_bytes) ? Fusion::on : Fusion::off;
  program->plan =
      core.plans.get({&algorithm, communicator.self, communicator.size(), Rank{}, in_place, fusion});
  program->size = receive.bytes;
  // With no bytes, the ranks need not agree on a type either.
  program->signature = {static_cast<std::uint8_t>(&algorithm - algorithms().data()), shape.op,
                        receive.bytes == 0 ? Element::opaque : receive.element};

  Binding binding{
      {View{send.start, send.bytes}, View{receive.start, receive.bytes}}, fusion, core.settings.chunk_bytes};
  for (View& view : binding.sides) view.split(program->plan->split, program->unit);
  bind_tasks(*program, binding, communicator, core.network);
  return communicator.programs.add(
      {shape, program, in_place ? Footprint{} : send.footprint, receive.footprint});
}

}  // namespace

Operation::Operation(Core& core, Communicator& communicator, const Call& call) : holdings{core.pool} {
  Shape shape;
  shape.send = shape_of(send_buffer(call), core.quiet_comm());
  shape.receive = shape_of(receive_buffer(call), core.quiet_comm());
  operands.op_state = hold_op(call, core.quiet_comm(), shape, holdings);
  const CachedProgram* cached = communicator.programs.find(shape);
  if (cached == nullptr) [[unlikely]]
    cached = &compile_call(core, communicator, call, shape);
  program = cached->program.get();

  operands.input = reinterpret_cast<std::uintptr_t>(call.send.address);
  operands.output = reinterpret_cast<std::uintptr_t>(call.receive.address);
  check_addresses(*cached, operands);
  if (call.owns_value) {
    std::byte* value = holdings.allocate(program->size);
    Place{operands.output}.read(value, program->size);
    operands.output = reinterpret_cast<std::uintptr_t>(value);
  }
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
