#include "engine/collectives/ops.hpp"

#include <string>

#include "engine/errors.hpp"
#include "operands/datatype.hpp"
#include "operands/kernels.hpp"
#include "operands/mpi_op.hpp"

namespace hnbc::detail {
namespace {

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

[[gnu::noinline]] void* hold_user_op(const Op& given, const Memory& buffer, MPI_Comm quiet, Shape& shape,
                                     Holdings& holdings) {
  MPI_Op op = given.handle;
  if (given.form == Op::Form::handle && op != MPI_OP_NULL && op != MPI_REPLACE && op != MPI_NO_OP) {
    refuse(Fault::op, "op",
           " is user-made: pass hnbc::borrowed(op), and free it only after the request has ended");
  }
  MPI_Datatype type = buffer.item == nullptr ? buffer.type : mpi_type_of(buffer.item->element);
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

void* hold_op(const Op& op, const Memory& buffer, MPI_Comm quiet, Shape& shape, Holdings& holdings) {
  if (op.form == Op::Form::predefined) return shape.op = static_cast<std::uint8_t>(op.predefined), nullptr;
  if (op.form == Op::Form::callable) return hold_callable(op, shape, holdings);
  const std::optional<Predefined> predefined = predefined_op(op.handle);
  if (predefined && op.form != Op::Form::by_mpi)
    return shape.op = static_cast<std::uint8_t>(*predefined), nullptr;
  return hold_user_op(op, buffer, quiet, shape, holdings);
}

void check_op(const Op& op, const Shape& shape, const Checked& buffer, Program& program) {
  if (shape.user_kernel != nullptr) {
    program.kernel = shape.user_kernel;
    program.unit =
        std::max<std::size_t>(1, op.callable != nullptr ? op.callable->item_bytes : buffer.item_bytes);
    if (buffer.item_bytes % program.unit != 0)
      refuse(Fault::op, "op", " takes items that do not fill those of the buffer");
    return;
  }
  const auto predefined = static_cast<Predefined>(shape.op);
  if (predefined == Predefined::average &&
      (shape.collective == Collective::scan || shape.collective == Collective::exscan))
    refuse(Fault::op, "op hnbc::average", " is not defined for a scan: take the sum, and divide it");
  program.kernel = find_kernel(predefined, buffer.element);
  program.unit = packed_size(buffer.element);
  if (program.kernel == nullptr && buffer.item_bytes != 0) refuse_misfit(predefined, buffer.element);
}

}  // namespace hnbc::detail
