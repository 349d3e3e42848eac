#pragma once

#include <mpi.h>

#include <span>
#include <vector>

#include "engine/collectives/description.hpp"
#include "engine/communicators/communicator.hpp"
#include "engine/communicators/program_cache.hpp"
#include "hnbc/call.hpp"
#include "operands/view.hpp"
#include "requests/collective_request.hpp"

namespace hnbc::detail {

inline constexpr const char* send_name = "the send buffer";
inline constexpr const char* receive_name = "the receive buffer";

// Every call does these. Errors call the buffer `name`.

/// An unsigned value from 2^63 on comes out negative, and is refused as that.
[[nodiscard]] std::int64_t integer_at(const Integers& integers, std::size_t position);

/// Looks up the buffer's datatype.
[[nodiscard]] BufferShape shape_of(const Memory& buffer, const char* name, MPI_Comm quiet);

/// Appends the blocks that the user's tables describe. That of a neighbour who is MPI_PROC_NULL is empty,
/// since a grid's edge has nothing there to point at.
void read_blocks(const Tables& tables, Per per, Communicator& communicator, const char* name, MPI_Comm quiet,
                 std::vector<BlockShape>& blocks);

/// Throws if a buffer is null. It answers false if the two are sure to overlap; those with gaps may
/// interleave.
[[nodiscard]] bool check_addresses(const CachedProgram& cached, const Operands& operands);

// Only a call of a new shape does these.

/// How many blocks a buffer has on this communicator.
[[nodiscard]] std::size_t block_count(Per per, Communicator& communicator);

/// A buffer as the call describes it.
struct Argument {
  const char* name;
  const Memory& memory;
  BufferShape shape;
  Lengths lengths;
  std::size_t block_count;
  std::span<const BlockShape> blocks;  ///< unless they are equal
};

/// The same, checked and in bytes.
struct Checked {
  View view;  ///< relative to the buffer's address
  std::size_t bytes = 0;
  std::size_t item_bytes = 0;
  Element element = Element::opaque;
  Footprint footprint;
};

/// Keeps the buffer's datatypes and its view's table in `holdings`.
[[nodiscard]] Checked check_buffer(const Argument& buffer, Holdings& holdings);

}  // namespace hnbc::detail
