#pragma once

#include <mpi.h>

#include <cstddef>
#include <optional>

#include "hnbc/element.hpp"
#include "operands/layout.hpp"
#include "operands/type_pin.hpp"

namespace hnbc::detail {

/// Which of MPI's reductions `op` is, if any.
[[nodiscard]] inline std::optional<Predefined> predefined_op(MPI_Op op) noexcept {
  if (op == MPI_SUM) return Predefined::sum;
  if (op == MPI_MAX) return Predefined::max;
  if (op == MPI_MIN) return Predefined::min;
  if (op == MPI_PROD) return Predefined::product;
  if (op == MPI_LAND) return Predefined::logical_and;
  if (op == MPI_LOR) return Predefined::logical_or;
  if (op == MPI_LXOR) return Predefined::logical_xor;
  if (op == MPI_BAND) return Predefined::bit_and;
  if (op == MPI_BOR) return Predefined::bit_or;
  if (op == MPI_BXOR) return Predefined::bit_xor;
  if (op == MPI_MINLOC) return Predefined::minloc;
  if (op == MPI_MAXLOC) return Predefined::maxloc;
  return std::nullopt;
}

/// A user-made MPI_Op as a kernel on packed items. The user's function sees them unpacked, a tile at a
/// time, with the user's own datatype handle. The datatype is kept alive; the op cannot be.
class UserOp {
 public:
  /// Throws Error{Fault::op} for MPI_OP_NULL, MPI_REPLACE and MPI_NO_OP.
  UserOp(MPI_Op op, MPI_Datatype type, const Layout& layout);

  /// Room for two tiles: about 32 KiB, and more only where one item spans more than a tile.
  [[nodiscard]] std::size_t workspace_bytes() const noexcept { return 2 * tile_bytes_; }

  /// `workspace` is 64-byte aligned. It carries nothing from one apply() to the next.
  void use_workspace(std::byte* workspace) noexcept { workspace_ = workspace; }

  [[nodiscard]] bool commutative() const noexcept { return commutative_; }

  /// A Kernel whose state is the UserOp. `bytes` is a whole number of items, and no more of them than one
  /// buffer of the type can hold without overlap.
  static void apply(void* out, const void* left, const void* right, std::size_t bytes, void* self);

 private:
  void apply_to_tile(std::byte* out, const std::byte* left, const std::byte* right, std::size_t bytes) const;
  [[nodiscard]] bool usable_as_packed(const std::byte* packed) const noexcept;

  MPI_Op op_;
  MPI_Datatype type_;
  LayoutPtr layout_;
  std::optional<TypePin> pin_;
  bool commutative_;
  std::size_t tile_items_;
  std::size_t tile_bytes_;
  Address tile_base_;  ///< from the start of a tile to the base of its first item
  std::byte* workspace_ = nullptr;
};

}  // namespace hnbc::detail
