#pragma once

// The datatypes and ops that a case may use, each with its meaning in plain C++.

#include <mpi.h>

#include <complex>
#include <cstddef>
#include <string_view>
#include <vector>

namespace hnbc::bench {

/// Small whole numbers, which every type holds exactly. The imaginary part is also a pair's index.
using Number = std::complex<double>;

/// Inputs repeat after this many items, so that long buffers are written and checked at the speed of memory.
inline constexpr int period = 11;

struct Scalar {
  void (*store)(std::byte* at, Number number);
  Number (*load)(const std::byte* at);
  bool has_two_parts = false;
  bool is_padded = false;
};

struct Item {
  /// Writes item i as `numbers[i % period]`.
  void fill(std::byte* at, int count, const Number* numbers) const;
  [[nodiscard]] bool holds(const std::byte* at, int count, const Number* numbers) const;

  MPI_Datatype type;
  Scalar scalar;
  std::size_t bytes;
  std::size_t extent;
  std::vector<std::size_t> fields{0};  ///< where its scalars are
};

struct Operation {
  MPI_Op op;
  Number (*fold)(Number, Number);
};

/// These throw if there is none of that name.
[[nodiscard]] const Item& item_named(std::string_view name);
[[nodiscard]] const Operation& operation_named(std::string_view name);

}  // namespace hnbc::bench
