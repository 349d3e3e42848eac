#include "engine/collectives/arguments.hpp"

#include <string>

#include "engine/errors.hpp"
#include "operands/datatype.hpp"
#include "operands/kernels.hpp"
#include "operands/mpi_op.hpp"

namespace hnbc::detail {
namespace {

[[noreturn, gnu::cold, gnu::noinline]] void refuse_datatype(const Argument& buffer, const Error& error) {
  refuse(error.fault(), buffer.name, std::string{": "}.append(reason_of(error)));
}

/// The datatype under which a user's MPI_Op sees the items of a C++ type.
MPI_Datatype mpi_type_of(Element element) {
  switch (element) {
    case Element::int8:
      return MPI_SIGNED_CHAR;
    case Element::int16:
      return MPI_SHORT;
    case Element::int32:
      return MPI_INT;
    case Element::int64:
      return MPI_LONG;
    case Element::uint8:
      return MPI_UNSIGNED_CHAR;
    case Element::uint16:
      return MPI_UNSIGNED_SHORT;
    case Element::uint32:
      return MPI_UNSIGNED;
    case Element::uint64:
      return MPI_UNSIGNED_LONG;
    case Element::float32:
      return MPI_FLOAT;
    case Element::float64:
      return MPI_DOUBLE;
    case Element::long_double:
      return MPI_LONG_DOUBLE;
    case Element::complex_float32:
      return MPI_C_FLOAT_COMPLEX;
    case Element::complex_float64:
      return MPI_C_DOUBLE_COMPLEX;
    case Element::complex_long_double:
      return MPI_C_LONG_DOUBLE_COMPLEX;
    case Element::boolean:
      return MPI_C_BOOL;
    case Element::byte:
      return MPI_BYTE;
    default:
      refuse(Fault::op, "op",
             " is an MPI_Op, which needs the items' datatype: pass hnbc::buffer(address, count, type)");
  }
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse_misfit(Predefined op, Element element) {
  refuse(Fault::op, "op " + std::string{name_of(op)},
         element == Element::opaque ? " needs items of one basic type"
                                    : " is not defined on " + std::string{name_of(element)});
}

[[gnu::noinline]] void* hold_user_op(const Call& call, MPI_Comm quiet, Shape& shape, Holdings& holdings) {
  MPI_Op op = call.op.handle;
  if (call.op.form == Op::Form::handle && op != MPI_OP_NULL && op != MPI_REPLACE && op != MPI_NO_OP) {
    refuse(Fault::op, "op",
           " is user-made: pass hnbc::borrowed(op), and free it only after the request has ended");
  }
  MPI_Datatype type =
      call.receive.item == nullptr ? call.receive.type : mpi_type_of(call.receive.item->element);
  auto& user = holdings.make<UserOp>(op, type, layout_of(type, quiet));
  user.use_workspace(holdings.allocate(user.workspace_bytes()));
  shape.user_kernel = UserOp::apply;
  shape.commutative = user.commutative();
  return &user;
}

void* hold_callable(const Op& op, Shape& shape, Holdings& holdings) {
  void* held = holdings.allocate(op.callable->bytes);
  op.callable->move_to(held, op.object);
  holdings.destroy_with(op.callable->destroy);
  shape.user_kernel = op.callable->kernel;
  shape.commutative = op.commutative;
  return held;
}

}  // namespace

BufferShape shape_of(const Argument& buffer, MPI_Comm quiet) {
  const Memory& memory = buffer.memory;
  if (memory.address == MPI_IN_PLACE) return {nullptr, 0};
  if (memory.item != nullptr) return {memory.item, memory.count};
  try {
    return {&layout_of(memory.type, quiet), memory.count};
  } catch (const Error& error) {
    refuse_datatype(buffer, error);
  }
}

Checked check_buffer(const Argument& buffer, const BufferShape& shape, Holdings& holdings) {
  if (shape.type == nullptr) refuse(Fault::buffer, buffer.name, " cannot be MPI_IN_PLACE");
  if (shape.count < 0) refuse(Fault::count, buffer.name, " has a negative count");
  Checked checked{};
  if (const ItemType* item = buffer.memory.item) {
    checked.item_bytes = item->bytes;
    checked.element = item->element;
  } else {
    const auto& layout = *static_cast<const Layout*>(shape.type);
    if (!layout.predefined()) holdings.make<LayoutPtr>(&layout);
    checked.item_bytes = layout.size();
    checked.element = layout.element();
    checked.footprint.first_byte = static_cast<std::uintptr_t>(layout.true_lower_bound());
    checked.start = layout.dense() ? Place{checked.footprint.first_byte} : Place{0, &layout};
  }
  std::int64_t bytes = 0;
  if (__builtin_mul_overflow(shape.count, checked.item_bytes, &bytes)) {
    refuse(Fault::count, buffer.name, " has more than 2^63 bytes");
  }
  checked.bytes = static_cast<std::size_t>(bytes);
  checked.footprint.run = checked.start.dense() ? checked.bytes : std::min<std::size_t>(checked.bytes, 1);
  return checked;
}

void check_addresses(const CachedProgram& cached, const Operands& operands) {
  const std::uintptr_t from = operands.input + cached.send.first_byte;
  const std::uintptr_t to = operands.output + cached.receive.first_byte;
  // A type may begin with a gap, so a null buffer's first byte can be anywhere in the first page.
  constexpr std::uintptr_t page = 4096;
  if (from < page && cached.send.run != 0) refuse(Fault::buffer, "the send buffer", " is null");
  if (to < page && cached.receive.run != 0) refuse(Fault::buffer, "the receive buffer", " is null");
  if (std::max(from, to) < std::min(from + cached.send.run, to + cached.receive.run)) {
    refuse(Fault::buffer, "the send buffer",
           " overlaps the receive buffer; to use one for both, pass hnbc::in_place");
  }
}

void* hold_op(const Call& call, MPI_Comm quiet, Shape& shape, Holdings& holdings) {
  const Op& op = call.op;
  shape.user_kernel = nullptr;
  shape.op = Signature::no_predefined_op;
  shape.commutative = true;
  if (op.form == Op::Form::predefined) return shape.op = static_cast<std::uint8_t>(op.predefined), nullptr;
  if (op.form == Op::Form::callable) return hold_callable(op, shape, holdings);
  const std::optional<Predefined> predefined = predefined_op(op.handle);
  if (predefined) return shape.op = static_cast<std::uint8_t>(*predefined), nullptr;
  return hold_user_op(call, quiet, shape, holdings);
}

void check_op(const Call& call, const Shape& shape, const Checked& buffer, Program& program) {
  if (shape.user_kernel != nullptr) {
    program.kernel = shape.user_kernel;
    program.unit = std::max<std::size_t>(
        1, call.op.callable != nullptr ? call.op.callable->item_bytes : buffer.item_bytes);
    if (buffer.bytes % program.unit != 0) refuse(Fault::op, "op", " takes items that do not fill the buffer");
    return;
  }
  const auto op = static_cast<Predefined>(shape.op);
  program.kernel = find_kernel(op, buffer.element);
  program.unit = packed_size(buffer.element);
  if (program.kernel == nullptr && buffer.item_bytes != 0) refuse_misfit(op, buffer.element);
}

}  // namespace hnbc::detail
