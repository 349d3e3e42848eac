#pragma once

// One call of any collective: its buffers, its inputs and its right result. This needs MPI alone.

#include <mpi.h>

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "items.hpp"

namespace hnbc::bench {

/// The blocks of a v or w collective: n and n + 1 items in turn, or one of n among short or empty ones.
enum class Counts { uneven, skewed, sparse };

struct Shape {
  std::size_t bytes = 0;  ///< of the vector, or of one block
  std::string_view item = "double";
  std::string_view operation = "sum";
  Counts counts = Counts::uneven;
  int root = 0;
  /// The input starts so many bytes past malloc's address, and the output three times that.
  std::size_t shift = 0;
  bool in_place = false;
  bool inter = false;  ///< between the even ranks, which have the root, and as many odd ones
};

/// A buffer of blocks, with its tables as all interfaces want them.
struct Side {
  void cut(int blocks, const std::function<int(int)>& count_of);
  void allocate(const Item& item, std::size_t shift);
  [[nodiscard]] std::span<double> doubles() const { return {reinterpret_cast<double*>(data), items}; }

  std::vector<std::byte> memory;
  std::byte* data = nullptr;
  std::size_t items = 0;
  std::vector<int> counts;
  std::vector<int> offsets;
  std::vector<int> byte_offsets;
  std::vector<MPI_Aint> wide_byte_offsets;
  std::vector<MPI_Datatype> types;
};

enum class Form { nonblocking, blocking, persistent };

enum Traits : unsigned { headline = 1, on_ring = 2 };

struct Case;

struct Row {
  std::string_view name;
  unsigned traits;
  void (*set_up)(Case& c);
  /// Makes the call through MPI's C interface. A persistent one is only prepared.
  int (*call)(Case& c, Form form, MPI_Comm comm, MPI_Request* request);
};

[[nodiscard]] std::span<const Row> rows();

/// A block of the output is the fold of this block of the inputs of consecutive ranks.
struct Source {
  int block;
  int first_rank;
  int ranks = 1;
};

struct Case {
  /// Collective.
  Case(const Row& its_row, const Shape& its_shape);
  Case(const Case&) = delete;
  Case& operator=(const Case&) = delete;
  ~Case();

  /// Writes an input that depends on the call, the rank, the block and the position.
  void prepare(int call);
  [[nodiscard]] bool is_right(int call) const;

  /// Through MPI's C interface. The first persistent start also makes the request.
  MPI_Request start(Form form);
  void run(Form form);

  [[nodiscard]] const void* send() const { return in_place ? MPI_IN_PLACE : in.data; }
  [[nodiscard]] int count(int from, int to) const;

  const Row& row;
  Shape shape;
  const Item& item;
  const Operation& operation;
  MPI_Comm comm;
  int n;
  int rank = 0;
  int members = 0;
  int peers = 0;
  int root;
  bool is_root;
  bool is_leaf = true;
  bool in_place;      ///< on this rank
  int own_block = 0;  ///< where in the output an input in place starts
  int results = -1;   ///< how many blocks of the output count, if not all
  Side in;
  Side out;
  std::function<Source(int block)> source;
  MPI_Request persistent = MPI_REQUEST_NULL;

 private:
  [[nodiscard]] Number input(int call, int of_rank, int block, int index) const;
};

}  // namespace hnbc::bench
