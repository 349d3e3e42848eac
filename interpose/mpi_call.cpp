#include "interpose/mpi_call.hpp"

#include "engine/collectives/buffers.hpp"
#include "engine/collectives/part.hpp"

namespace hnbc::interpose {
namespace {

using detail::BufferRule;
using detail::Communicator;
using detail::Description;
using detail::Lengths;
using detail::Memory;
using detail::Per;
using detail::Tables;

/// It reads no table, since MPI may ignore this buffer here. One that is null stays empty, and is refused as
/// too short if it is needed.
void fit_buffer(Memory& buffer, const BufferRule& rule, Communicator& communicator) {
  // MPICH lets a call with no items name no type.
  if (buffer.type == MPI_DATATYPE_NULL && buffer.count == 0 && rule.lengths == Lengths::equal)
    buffer.type = MPI_INT;
  if (rule.blocks == Per::call) return;
  const std::size_t blocks = block_count(rule.blocks, communicator);
  if (rule.lengths == Lengths::equal) {
    if (__builtin_mul_overflow(buffer.count, blocks, &buffer.count)) buffer.count = -1;
    return;
  }
  buffer.count = detail::unknown_count;
  auto& tables = const_cast<Tables&>(*buffer.tables);  // a TabledCall's
  for (detail::Integers* integers : {&tables.counts, &tables.offsets})
    integers->size = integers->data ? blocks : 0;
  if (tables.types.data() != nullptr) tables.types = {tables.types.data(), blocks};
}

/// Whether the rank's own block is at the start of both buffers, and no other block is.
bool own_block_comes_first(const Call& call, const Description& description,
                           const Communicator& communicator) {
  if (description.reduces) return true;
  if (description.on_neighbours() || description.send.blocks == description.receive.blocks) return false;
  const Tables* tables = (description.send.blocks == Per::peer ? call.send : call.receive).tables;
  if (tables == nullptr) return communicator.own_position() == 0;
  return tables->offsets.size != 0 && integer_at(tables->offsets, communicator.own_position()) == 0;
}

/// Programs from before MPI_IN_PLACE pass one buffer twice. MPI forbids that, but Open MPI lets it work.
[[gnu::noinline]] void take_as_in_place(Call& call, const Description& description,
                                        const Communicator& communicator) {
  if (call.send.address == MPI_BOTTOM || call.send.address == MPI_IN_PLACE || communicator.is_inter()) return;
  Memory& own_block = description.in_place == detail::InPlaceAs::send ? call.send : call.receive;
  // An empty block overlaps nothing, so a correct program may give it any address.
  if (own_block.count == 0) return;
  const detail::Part part{call, description, communicator};
  if (part.sends && part.receives && call.send.type == call.receive.type &&
      own_block_comes_first(call, description, communicator))
    own_block.address = MPI_IN_PLACE;
}

}  // namespace

void fit_counts(Call& call, Communicator& communicator) {
  const Description& description = description_of(call.collective);
  fit_buffer(call.send, description.send, communicator);
  fit_buffer(call.receive, description.receive, communicator);
  if (call.send.address == call.receive.address && call.send.address != nullptr) [[unlikely]]
    take_as_in_place(call, description, communicator);
  if (description.send.blocks != Per::member) return;
  // A reduce_scatter receives its own share, or in place has the whole vector there.
  if (call.send.address == MPI_IN_PLACE) {
    call.receive.count = call.send.count;
  } else if (call.send.tables != nullptr && call.send.tables->counts.size != 0) {
    call.receive.count = integer_at(call.send.tables->counts, communicator.own_position());
  }
}

}  // namespace hnbc::interpose
