#pragma once

#include "engine/program_cache.hpp"
#include "hnbc/call.hpp"
#include "operands/layout.hpp"
#include "requests/collective_request.hpp"
#include "requests/holdings.hpp"

namespace hnbc::detail {

/// A buffer of a call, and what errors call it.
struct Argument {
  const Memory& memory;
  const char* name;
};

/// Looks up the buffer's datatype. Throws if there is something wrong with that.
[[nodiscard]] BufferShape shape_of(const Argument& buffer, MPI_Comm quiet);

/// A buffer's shape, checked and spelt out.
struct Checked {
  Place start;  ///< relative to the buffer's address
  std::size_t bytes;
  std::size_t item_bytes;
  Element element;
  Footprint footprint;
};

/// Retains the buffer's datatype in `holdings`.
[[nodiscard]] Checked check_buffer(const Argument& buffer, const BufferShape& shape, Holdings& holdings);

/// Throws if a buffer is null, or if the two are sure to overlap. Buffers with gaps may interleave.
void check_addresses(const CachedProgram& cached, const Operands& operands);

/// Fills in the op's part of `shape`. It gives the op's state, which it keeps in `holdings`.
[[nodiscard]] void* hold_op(const Call& call, MPI_Comm quiet, Shape& shape, Holdings& holdings);

/// Sets the program's kernel and unit. Throws if the op does not fit the buffer.
void check_op(const Call& call, const Shape& shape, const Checked& buffer, Program& program);

}  // namespace hnbc::detail
