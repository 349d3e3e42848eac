#include "engine/collectives/buffers.hpp"

#include <string>

#include "engine/errors.hpp"
#include "operands/datatype.hpp"

namespace hnbc::detail {
namespace {

[[noreturn, gnu::cold, gnu::noinline]] void refuse_datatype(const char* name, const Error& error) {
  refuse(error.fault(), name, std::string{": "}.append(reason_of(error)));
}

const Layout& layout_named(MPI_Datatype type, const char* name, MPI_Comm quiet) {
  try {
    return layout_of(type, quiet);
  } catch (const Error& error) {
    refuse_datatype(name, error);
  }
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse_block(Fault fault, const char* name, std::size_t block,
                                                         const char* complaint) {
  refuse(fault, "block " + std::to_string(block) + " of " + name, complaint);
}

void check_table(std::size_t size, std::size_t wanted, const char* name, const char* table) {
  if (size == wanted) return;
  refuse(Fault::argument, name,
         " has " + std::to_string(size) + " " + table + ", but needs " + std::to_string(wanted));
}

/// Empty unless the blocks belong to neighbours.
std::span<const std::optional<Rank>> neighbours_of_blocks(Per per, Communicator& communicator) {
  if (per == Per::source) return communicator.neighbourhood()->sources;
  if (per == Per::destination) return communicator.neighbourhood()->destinations;
  return {};
}

/// The items of a C++ type or of a datatype.
class ItemRow {
 public:
  explicit ItemRow(const ItemType& type)
      : bytes{type.bytes}, element{type.element}, extent_{type.bytes}, span_{type.bytes} {}
  ItemRow(const Layout& layout, Holdings& holdings)
      : bytes{layout.size()},
        element{layout.element()},
        extent_{static_cast<std::uintptr_t>(layout.extent())},
        low_{static_cast<std::uintptr_t>(layout.true_lower_bound())},
        span_{static_cast<std::uintptr_t>(layout.true_extent())},
        scattered_{layout.dense() ? nullptr : &layout} {
    if (!layout.predefined()) holdings.make<LayoutPtr>(&layout);
  }

  /// The distance of item `number` from item 0, modulo 2^64 like all addresses here.
  [[nodiscard]] std::uintptr_t distance(std::int64_t number) const {
    return static_cast<std::uintptr_t>(number) * extent_;
  }
  [[nodiscard]] Place place(std::uintptr_t base) const {
    return scattered_ == nullptr ? Place{base + low_} : Place{base, scattered_};
  }
  [[nodiscard]] Footprint footprint(std::uintptr_t base, std::size_t packed) const {
    return {base + low_, scattered_ == nullptr ? packed : std::min<std::size_t>(packed, 1),
            scattered_ == nullptr};
  }
  /// Whether `count` items from `base` on lie within the first `limit` bytes.
  [[nodiscard]] bool within(std::uintptr_t base, std::int64_t count, std::size_t limit) const {
    const auto fits = [&](std::uintptr_t item) {
      return item + low_ <= limit && span_ <= limit - (item + low_);
    };
    std::int64_t last = 0;
    return !__builtin_mul_overflow(count - 1, static_cast<std::int64_t>(extent_), &last) && fits(base) &&
           fits(base + static_cast<std::uintptr_t>(last));
  }

  std::size_t bytes;
  Element element;

 private:
  std::uintptr_t extent_;
  std::uintptr_t low_ = 0;
  std::uintptr_t span_;
  const Layout* scattered_ = nullptr;
};

/// `before` plus the packed bytes of `count` items.
std::size_t add_bytes(std::size_t before, std::int64_t count, const ItemRow& items, const char* name) {
  std::int64_t bytes = 0;
  if (__builtin_mul_overflow(count, items.bytes, &bytes) || __builtin_add_overflow(bytes, before, &bytes)) {
    refuse(Fault::count, name, " has more than 2^63 bytes");
  }
  return static_cast<std::size_t>(bytes);
}

void cut_equally(const Argument& buffer, const ItemRow& items, Checked& checked) {
  if (buffer.block_count == 0) return;
  if (items.bytes != 0 && static_cast<std::size_t>(buffer.shape.count) % buffer.block_count != 0) {
    refuse(Fault::count, buffer.name,
           " has " + std::to_string(buffer.shape.count) + " items, which do not make " +
               std::to_string(buffer.block_count) + " equal blocks");
  }
  checked.bytes = add_bytes(0, buffer.shape.count, items, buffer.name);
  checked.view = {items.place(0), checked.bytes / buffer.block_count};
  checked.footprint = items.footprint(0, checked.bytes);
}

void cut_by_table(const Argument& buffer, const ItemRow& whole, Checked& checked, Holdings& holdings) {
  auto* const table = holdings.allocate_array<View::Block>(buffer.blocks.size() + 1);
  const bool bounded = buffer.shape.count != unknown_count;
  for (std::size_t number = 0; number < buffer.blocks.size(); ++number) {
    const BlockShape& block = buffer.blocks[number];
    if (block.count < 0) refuse_block(Fault::count, buffer.name, number, " has a negative count");
    const ItemRow items = block.layout != nullptr ? ItemRow{*block.layout, holdings} : whole;
    const std::size_t end = add_bytes(checked.bytes, block.count, items, buffer.name);
    const bool typed = buffer.lengths == Lengths::typed;
    const std::uintptr_t base =
        typed ? static_cast<std::uintptr_t>(block.offset) : items.distance(block.offset);
    if (bounded && end != checked.bytes &&
        !(typed ? items.within(base, block.count, add_bytes(0, buffer.shape.count, whole, buffer.name))
                : block.offset >= 0 && block.offset <= buffer.shape.count - block.count)) {
      refuse_block(Fault::buffer, buffer.name, number,
                   " has an offset or count that reaches outside the buffer");
    }
    if (checked.footprint.run == 0) checked.footprint = items.footprint(base, end - checked.bytes);
    new (table + number) View::Block{std::exchange(checked.bytes, end), items.place(base)};
  }
  new (table + buffer.blocks.size()) View::Block{checked.bytes, {}};
  checked.view = View{table};
  checked.footprint.whole &= checked.footprint.run == checked.bytes;
}

}  // namespace

std::int64_t integer_at(const Integers& integers, std::size_t position) {
  const auto* bytes = static_cast<const std::byte*>(integers.data);
  if (integers.element == Element::int32) return load<std::int32_t>(bytes + 4 * position);
  if (integers.element == Element::uint32) return load<std::uint32_t>(bytes + 4 * position);
  return load<std::int64_t>(bytes + 8 * position);
}

BufferShape shape_of(const Memory& buffer, const char* name, MPI_Comm quiet) {
  if (buffer.address == MPI_IN_PLACE) [[unlikely]]
    refuse(Fault::buffer, name, " cannot be MPI_IN_PLACE here");
  if (buffer.item != nullptr) return {buffer.item, buffer.count};
  return {&layout_named(buffer.type, name, quiet), buffer.count};
}

[[gnu::noinline]] void read_blocks(const Tables& tables, Per per, Communicator& communicator,
                                   const char* name, MPI_Comm quiet, std::vector<BlockShape>& blocks) {
  const std::size_t count = block_count(per, communicator);
  const std::span<const std::optional<Rank>> neighbours = neighbours_of_blocks(per, communicator);
  const bool has_offsets = tables.offsets.element != Element::opaque;
  check_table(tables.counts.size, count, name, "counts");
  if (has_offsets) check_table(tables.offsets.size, count, name, "offsets");
  if (tables.typed) check_table(tables.types.size(), count, name, "datatypes");
  std::uint64_t next = 0;
  for (std::size_t number = 0; number < count; ++number) {
    const std::int64_t items = integer_at(tables.counts, number);
    const std::int64_t offset =
        has_offsets ? integer_at(tables.offsets, number) : static_cast<std::int64_t>(next);
    next += static_cast<std::uint64_t>(items);
    if (items == 0 || (!neighbours.empty() && !neighbours[number])) {
      blocks.push_back({0, offset, nullptr});
    } else {
      blocks.push_back(
          {items, offset, tables.typed ? &layout_named(tables.types[number], name, quiet) : nullptr});
    }
  }
}

bool check_addresses(const CachedProgram& cached, const Operands& operands) {
  const std::uintptr_t from = operands.input + cached.send.first_byte;
  const std::uintptr_t to = operands.output + cached.receive.first_byte;
  // No memory is ever mapped this low, so what lies there is a null pointer plus an offset.
  constexpr std::uintptr_t first_page = 4096;
  if (from < first_page && cached.send.run != 0) refuse(Fault::buffer, send_name, " is null");
  if (to < first_page && cached.receive.run != 0) refuse(Fault::buffer, receive_name, " is null");
  return std::max(from, to) >= std::min(from + cached.send.run, to + cached.receive.run);
}

std::size_t block_count(Per per, Communicator& communicator) {
  switch (per) {
    case Per::peer:
      return communicator.peers().size;
    case Per::member:
      return communicator.members().size;
    case Per::source:
    case Per::destination:
      return neighbours_of_blocks(per, communicator).size();
    case Per::call:
      break;
  }
  return 1;
}

Checked check_buffer(const Argument& buffer, Holdings& holdings) {
  if (buffer.shape.count < 0) refuse(Fault::count, buffer.name, " has a negative count");
  const ItemRow items = buffer.memory.item != nullptr
                            ? ItemRow{*buffer.memory.item}
                            : ItemRow{*static_cast<const Layout*>(buffer.shape.type), holdings};
  Checked checked;
  checked.item_bytes = items.bytes;
  checked.element = items.element;
  if (buffer.lengths == Lengths::equal) {
    cut_equally(buffer, items, checked);
  } else {
    cut_by_table(buffer, items, checked, holdings);
  }
  return checked;
}

}  // namespace hnbc::detail
