#include "operands/mpi_op.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <numeric>

#include "operands/mpi_check.hpp"

namespace hnbc::detail {
namespace {

/// Two tiles, and the packed data that they come from, stay close to the first-level cache.
constexpr std::size_t tile_target = 16 * 1024;

/// Tiles and bases are aligned to this. It is also the slack on both sides of a tile, for functions that
/// assign whole structs and so touch padding beyond the type's true bounds.
constexpr std::size_t line = 64;

bool is_commutative(MPI_Op op) {
  if (op == MPI_OP_NULL || op == MPI_Op{}) throw Error{Fault::op, "the op is null"};
  if (op == MPI_REPLACE || op == MPI_NO_OP) {
    throw Error{Fault::op, "MPI_REPLACE and MPI_NO_OP are only for one-sided calls"};
  }
  int commutative = 0;
  check_mpi(PMPI_Op_commutative(op, &commutative), "MPI_Op_commutative");
  return commutative != 0;
}

std::byte* displaced(const std::byte* pointer, Address distance) {
  return reinterpret_cast<std::byte*>(reinterpret_cast<Address>(pointer) + distance);
}

}  // namespace

UserOp::UserOp(MPI_Op op, MPI_Datatype type, const Layout& layout)
    : op_{op}, type_{type}, layout_{&layout}, commutative_{is_commutative(op)} {
  if (layout.true_extent() > std::numeric_limits<std::ptrdiff_t>::max() / 4) {
    throw Error{Fault::no_memory, "one item of the datatype spans more memory than there can be"};
  }
  const std::size_t pitch = std::abs(layout.extent());
  tile_items_ = pitch == 0 ? 1 : std::max<std::size_t>(1, tile_target / std::max(pitch, layout.size()));

  // With a negative extent, later items lie below the first.
  const std::size_t later_items = (tile_items_ - 1) * pitch;
  const Address lowest = layout.true_lower_bound() - (layout.extent() < 0 ? later_items : 0);
  const std::size_t lead = line + (lowest + layout.base_phase()) % line;
  tile_base_ = lead - lowest;
  tile_bytes_ = (lead + later_items + layout.true_extent() + 2 * line - 1) / line * line;

  if (!layout.predefined()) pin_.emplace(type);
}

void UserOp::apply(void* out, const void* left, const void* right, std::size_t bytes, void* self) {
  const auto& op = *static_cast<const UserOp*>(self);
  const std::size_t step = op.tile_items_ * op.layout_->size();
  for (std::size_t done = 0; done < bytes; done += step) {
    op.apply_to_tile(static_cast<std::byte*>(out) + done, static_cast<const std::byte*>(left) + done,
                     static_cast<const std::byte*>(right) + done, std::min(step, bytes - done));
  }
}

// MPI computes inout = in op inout, so `in` is the left operand and `inout` begins as the right one.
void UserOp::apply_to_tile(std::byte* out, const std::byte* left, const std::byte* right,
                           std::size_t bytes) const {
  const Address packed_to_base = -static_cast<Address>(layout_->true_lower_bound());

  const bool left_in_place = usable_as_packed(left);
  std::byte* const in = left_in_place ? displaced(left, packed_to_base) : displaced(workspace_, tile_base_);
  if (!left_in_place) layout_->unpack(in, 0, {left, bytes});

  const bool out_in_place = out != left && usable_as_packed(out);
  std::byte* const inout =
      out_in_place ? displaced(out, packed_to_base) : displaced(workspace_ + tile_bytes_, tile_base_);
  if (!out_in_place || out != right) layout_->unpack(inout, 0, {right, bytes});

  const auto count = static_cast<int>(bytes / layout_->size());
  check_mpi(PMPI_Reduce_local(in, inout, count, type_, op_), "MPI_Reduce_local");
  if (!out_in_place) layout_->pack(inout, 0, {out, bytes});
}

// A type made of bytes may stand for any struct, so its extent is the only safe guide to its alignment.
bool UserOp::usable_as_packed(const std::byte* packed) const noexcept {
  if (!layout_->dense()) return false;
  const std::size_t alignment = std::gcd(layout_->size(), alignof(std::max_align_t));
  const Address base = reinterpret_cast<Address>(packed) - layout_->true_lower_bound();
  return (base - layout_->base_phase()) % alignment == 0;
}

}  // namespace hnbc::detail
