#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace hnbc::detail {

/// Whether types with this combiner are predefined: they last until MPI_Finalize and must not be freed.
[[nodiscard]] bool is_predefined_combiner(int combiner) noexcept;

[[nodiscard]] int combiner_of(MPI_Datatype type);

/// The arguments that a datatype was constructed with, to be read in the constructor's order. That order is
/// the same for the large-count constructors, though MPI returns their arguments in other arrays.
class TypeContents {
 public:
  explicit TypeContents(MPI_Datatype type);
  TypeContents(const TypeContents&) = delete;
  TypeContents& operator=(const TypeContents&) = delete;
  ~TypeContents();

  [[nodiscard]] int combiner() const noexcept { return combiner_; }

  /// The handles are valid while this object and the datatype live.
  [[nodiscard]] std::span<const MPI_Datatype> types() const noexcept { return types_; }

  /// The next arguments that are `int` in every constructor.
  std::span<const std::int64_t> integers(std::size_t n) { return integers_.take(n); }
  /// The next arguments that are `int`, or MPI_Count in a large-count constructor.
  std::span<const std::int64_t> counts(std::size_t n) { return large_or(integers_).take(n); }
  /// The next arguments that are MPI_Aint, or MPI_Count in a large-count constructor.
  std::span<const std::int64_t> addresses(std::size_t n) { return large_or(addresses_).take(n); }

  std::int64_t integer() { return integers(1).front(); }
  std::int64_t count() { return counts(1).front(); }
  std::int64_t address() { return addresses(1).front(); }

 private:
  struct Queue {
    std::vector<std::int64_t> values;
    std::size_t taken = 0;

    std::span<const std::int64_t> take(std::size_t n);
  };

  Queue& large_or(Queue& small) { return large_counts_.values.empty() ? small : large_counts_; }

  int combiner_;
  Queue integers_;
  Queue addresses_;
  Queue large_counts_;
  std::vector<MPI_Datatype> types_;
  bool owns_types_ = true;
};

}  // namespace hnbc::detail
