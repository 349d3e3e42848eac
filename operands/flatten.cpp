#include "operands/flatten.hpp"

#include <algorithm>
#include <deque>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "operands/mpi_check.hpp"
#include "operands/predefined_types.hpp"
#include "operands/type_contents.hpp"

namespace hnbc::detail {
namespace {

struct FlatType {
  TypeMap map;
  Address extent = 0;  ///< as MPI reports it, since the libraries pad differently
  int depth = 0;

  /// What MPI's constructors call a block: consecutive items.
  [[nodiscard]] TypeMap block(std::size_t length) const { return map.repeated(length, extent); }
};

using Subtypes = std::vector<const FlatType*>;

TypeMap vector_map(TypeContents& arguments, const FlatType& old) {
  const std::size_t count = arguments.count();
  const std::size_t length = arguments.count();
  const bool in_bytes = arguments.combiner() == MPI_COMBINER_HVECTOR;
  return old.block(length).repeated(count, in_bytes ? arguments.address() : arguments.count() * old.extent);
}

/// The indexed types and structs: all are a list of blocks, in which the length or the type may be shared.
TypeMap block_list_map(TypeContents& arguments, const Subtypes& subtypes) {
  const int combiner = arguments.combiner();
  const bool one_length = combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;
  const bool in_extents = combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_INDEXED_BLOCK;
  const std::size_t count = arguments.count();
  const auto lengths = arguments.counts(one_length ? 1 : count);
  const auto displacements = in_extents ? arguments.counts(count) : arguments.addresses(count);

  Concatenation blocks;
  for (std::size_t i = 0; i < count; ++i) {
    const FlatType& old = *subtypes[combiner == MPI_COMBINER_STRUCT ? i : 0];
    const Address unit = in_extents ? old.extent : 1;
    blocks.append(old.block(lengths[one_length ? 0 : i]).shifted(displacements[i] * unit));
  }
  return std::move(blocks).finish();
}

/// Part of an array, built outwards from its fastest dimension. `select(dimension, slice)` picks that
/// dimension's indices, where `slice` is what has been selected at one index.
template <class Select>
TypeMap array_map(std::span<const std::int64_t> sizes, std::int64_t order, FlatType slice, Select select) {
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const std::size_t dimension = order == MPI_ORDER_C ? sizes.size() - 1 - i : i;
    slice.map = select(dimension, slice);
    slice.extent *= sizes[dimension];
  }
  return slice.map;
}

TypeMap subarray_map(TypeContents& arguments, const FlatType& old) {
  const std::size_t dimensions = arguments.integer();
  const auto sizes = arguments.counts(dimensions);
  const auto lengths = arguments.counts(dimensions);
  const auto starts = arguments.counts(dimensions);
  return array_map(sizes, arguments.integer(), old, [&](std::size_t dimension, const FlatType& slice) {
    return slice.block(lengths[dimension]).shifted(starts[dimension] * slice.extent);
  });
}

/// One dimension of a distributed array. Every distribution deals out blocks in turn.
struct Distribution {
  std::int64_t kind;
  std::int64_t argument;
  std::int64_t size;
  std::int64_t processes;
  std::int64_t process;

  [[nodiscard]] std::int64_t block_length() const {
    if (kind == MPI_DISTRIBUTE_NONE) return size;
    if (argument != MPI_DISTRIBUTE_DFLT_DARG) return argument;
    return kind == MPI_DISTRIBUTE_CYCLIC ? 1 : (size + processes - 1) / processes;
  }

  [[nodiscard]] TypeMap share_of(const FlatType& slice) const {
    const std::int64_t length = block_length();
    const std::int64_t first = process * length;
    if (first >= size) return {};
    const std::int64_t cycle = processes * length;
    const std::int64_t whole_cycles = (size - first) / cycle;
    const std::int64_t last = first + whole_cycles * cycle;

    Concatenation share;
    share.append(
        slice.block(length).repeated(whole_cycles, cycle * slice.extent).shifted(first * slice.extent));
    share.append(slice.block(std::min(length, size - last)).shifted(last * slice.extent));
    return std::move(share).finish();
  }
};

TypeMap darray_map(TypeContents& arguments, const FlatType& old) {
  std::int64_t ranks = arguments.integer();
  const std::int64_t rank = arguments.integer();
  const std::size_t dimensions = arguments.integer();
  const auto sizes = arguments.counts(dimensions);
  const auto kinds = arguments.integers(dimensions);
  const auto kind_arguments = arguments.integers(dimensions);
  const auto grid = arguments.integers(dimensions);

  // The process grid is row-major, whatever the array's order.
  std::vector<Distribution> distributions;
  for (std::size_t i = 0; i < dimensions; ++i) {
    ranks /= grid[i];
    distributions.push_back({.kind = kinds[i],
                             .argument = kind_arguments[i],
                             .size = sizes[i],
                             .processes = grid[i],
                             .process = rank / ranks % grid[i]});
  }
  return array_map(sizes, arguments.integer(), old, [&](std::size_t dimension, const FlatType& slice) {
    return distributions[dimension].share_of(slice);
  });
}

TypeMap derived_type_map(TypeContents& arguments, const Subtypes& subtypes) {
  switch (arguments.combiner()) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED:
      return subtypes.at(0)->map;
    case MPI_COMBINER_CONTIGUOUS:
      return subtypes.at(0)->block(arguments.count());
    case MPI_COMBINER_VECTOR:
    case MPI_COMBINER_HVECTOR:
      return vector_map(arguments, *subtypes.at(0));
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
    case MPI_COMBINER_STRUCT:
      return block_list_map(arguments, subtypes);
    case MPI_COMBINER_SUBARRAY:
      return subarray_map(arguments, *subtypes.at(0));
    case MPI_COMBINER_DARRAY:
      return darray_map(arguments, *subtypes.at(0));
    default:
      throw Error{Fault::datatype,
                  "the datatype has the unknown combiner " + std::to_string(arguments.combiner())};
  }
}

/// Flattens each distinct subtype once, however many times it is used.
class Flattener {
 public:
  /// `level` is the number of constructors above `type`.
  const FlatType& visit(MPI_Datatype type, int level) {
    const auto known = flattened_.find(type);
    if (level + (known != flattened_.end() ? known->second.depth : 0) > max_type_depth) {
      throw Error{Fault::datatype, "the datatype is nested more than " + std::to_string(max_type_depth) +
                                       " constructors deep"};
    }
    if (known != flattened_.end()) return known->second;
    return flattened_.emplace(type, decode(type, level)).first->second;
  }

 private:
  FlatType decode(MPI_Datatype type, int level) {
    MPI_Count size = 0;
    MPI_Count lower_bound = 0;
    MPI_Count extent = 0;
    check_mpi(PMPI_Type_size_x(type, &size), "MPI_Type_size_x");
    check_mpi(PMPI_Type_get_extent_x(type, &lower_bound, &extent), "MPI_Type_get_extent_x");
    FlatType flat{.map = {}, .extent = static_cast<Address>(extent)};

    TypeContents& arguments = contents_.emplace_back(type);
    if (is_predefined_combiner(arguments.combiner())) {
      if (size != 0) flat.map = predefined_type_map(type, size, arguments);
    } else {
      Subtypes subtypes;
      for (MPI_Datatype subtype : arguments.types()) {
        subtypes.push_back(&visit(subtype, level + 1));
        flat.depth = std::max(flat.depth, subtypes.back()->depth + 1);
      }
      flat.map = derived_type_map(arguments, subtypes);
    }
    // MPI's own figure wraps, perhaps to zero.
    if (!std::in_range<std::int64_t>(flat.map.pattern.bytes()))
      throw Error{Fault::datatype, "the datatype's size does not fit in 63 bits"};
    if (std::cmp_not_equal(flat.map.pattern.bytes(), size)) {
      throw Error{Fault::datatype, "the datatype's constructors describe " +
                                       std::to_string(flat.map.pattern.bytes()) +
                                       " bytes, but MPI gives its size as " + std::to_string(size)};
    }
    return flat;
  }

  std::unordered_map<MPI_Datatype, FlatType> flattened_;
  std::deque<TypeContents> contents_;  ///< keeps the handles above from being freed and reused
};

}  // namespace

LayoutPtr flatten(MPI_Datatype type) {
  Flattener flattener;
  const FlatType& flat = flattener.visit(type, 0);
  const auto origin =
      is_predefined_combiner(combiner_of(type)) ? Layout::Origin::predefined : Layout::Origin::derived;
  return new Layout{flat.map, static_cast<std::ptrdiff_t>(flat.extent), origin};
}

}  // namespace hnbc::detail
