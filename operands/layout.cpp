#include "operands/layout.hpp"

#include <algorithm>

#include "operands/copy.hpp"

namespace hnbc::detail {
namespace {

enum class Direction : bool { pack, unpack };

/// A position, or a step, on both sides of a copy at once.
struct Position {
  Address unpacked;
  Address packed;

  friend Position operator+(Position a, Position b) { return {a.unpacked + b.unpacked, a.packed + b.packed}; }
  friend Position operator*(std::size_t times, Position step) {
    return {times * step.unpacked, times * step.packed};
  }
};

Position step_of(const Pattern& pattern) { return {pattern.stride, pattern.size}; }

template <Direction direction>
void copy_run(Position at, std::size_t bytes) {
  const Address to = direction == Direction::pack ? at.packed : at.unpacked;
  const Address from = direction == Direction::pack ? at.unpacked : at.packed;
  copy_bytes(reinterpret_cast<std::byte*>(to), reinterpret_cast<const std::byte*>(from), bytes);
}

/// Runs of at least `width` bytes and fewer than twice that: one move each, or two that overlap.
template <Direction direction, std::size_t width>
void copy_short_runs(std::size_t size, Position at, Position step, std::size_t count) {
  if (size == width) {
#pragma GCC unroll 4
    for (; count > 0; --count, at = at + step) copy_run<direction>(at, width);
  } else {
    const Position last_move{size - width, size - width};
    for (; count > 0; --count, at = at + step) {
      copy_run<direction>(at, width);
      copy_run<direction>(at + last_move, width);
    }
  }
}

template <Direction direction>
void copy_runs(std::size_t size, Position at, Position step, std::size_t count) {
  if (size < 2) return copy_short_runs<direction, 1>(size, at, step, count);
  if (size < 4) return copy_short_runs<direction, 2>(size, at, step, count);
  if (size < 8) return copy_short_runs<direction, 4>(size, at, step, count);
  if (size < 16) return copy_short_runs<direction, 8>(size, at, step, count);
  if (size < 32) return copy_short_runs<direction, 16>(size, at, step, count);
  if (size < 64) return copy_short_runs<direction, 32>(size, at, step, count);
  for (; count > 0; --count, at = at + step) copy_run<direction>(at, size);
}

template <Direction direction>
struct Copier {
  static std::size_t batch_limit(const Pattern& pattern) {
    return std::clamp<std::size_t>((8 << 10) / pattern.size, 1, 64);
  }
  static void run(Position at, std::size_t bytes) { copy_run<direction>(at, bytes); }
  static void runs(std::size_t size, Position at, Position step, std::size_t count) {
    copy_runs<direction>(size, at, step, count);
  }
};

/// Notes the copies that would pack, in as few entries as it can, and touches no memory.
struct Lister {
  static std::size_t batch_limit(const Pattern& /*pattern*/) { return SIZE_MAX; }
  void run(Position at, std::size_t bytes) const { runs(bytes, at, {}, 1); }
  void runs(std::size_t size, Position at, Position step, std::size_t count) const {
    if (size != 0 && count != 0)
      list->push_back({at.packed, at.unpacked, size, count, step.packed, step.unpacked});
  }

  std::vector<Runs>* list;
};

/// Notes where a single byte is.
struct Finder {
  static std::size_t batch_limit(const Pattern& /*pattern*/) { return 1; }
  void run(Position at, std::size_t /*bytes*/) const { *found = at.unpacked; }
  void runs(std::size_t size, Position at, Position /*step*/, std::size_t count) const {
    if (count != 0) run(at, size);
  }

  Address* found;
};

/// Copies `count` whole repetitions of `pattern`, `step` apart. Small ones go in batches, part by part, so
/// that an array of structs runs in long inner loops while its lines stay in the first-level cache.
template <class Mover>
void copy_repetitions(Mover mover, const Pattern& pattern, Position at, Position step, std::size_t count) {
  if (!pattern.parts) return mover.runs(pattern.size, at, step, count);

  const std::size_t batch_limit = Mover::batch_limit(pattern);
  while (count > 0) {
    const std::size_t batch = std::min(count, batch_limit);
    for (const Pattern& part : *pattern.parts) {
      const Position first = at + Position{part.displacement, part.start};
      if (part.count >= batch) {
        for (std::size_t i = 0; i < batch; ++i) {
          copy_repetitions(mover, part, first + i * step, step_of(part), part.count);
        }
      } else {
        for (std::size_t i = 0; i < part.count; ++i) {
          copy_repetitions(mover, part, first + i * step_of(part), step, batch);
        }
      }
    }
    at = at + batch * step;
    count -= batch;
  }
}

template <class Mover>
void copy_range(Mover mover, const Pattern& pattern, Position at, std::size_t offset, std::size_t bytes);

/// Copies `bytes` from `offset` on within the one repetition at `at.unpacked`, to or from `at.packed`.
template <class Mover>
void copy_within(Mover mover, const Pattern& pattern, Position at, std::size_t offset, std::size_t bytes) {
  if (!pattern.parts) return mover.run(at + Position{offset, 0}, bytes);

  const auto starts_later = [](std::size_t position, const Pattern& part) { return position < part.start; };
  auto part = std::upper_bound(pattern.parts->begin(), pattern.parts->end(), offset, starts_later) - 1;
  for (offset -= part->start; bytes > 0; ++part, offset = 0) {
    const std::size_t piece = std::min(bytes, part->bytes() - offset);
    if (piece == part->bytes()) {
      copy_repetitions(mover, *part, at + Position{part->displacement, 0}, step_of(*part), part->count);
    } else {
      copy_range(mover, *part, at, offset, piece);
    }
    at.packed += piece;
    bytes -= piece;
  }
}

/// Copies a range of the pattern's packed stream: the end of one repetition, whole ones, and a beginning.
template <class Mover>
void copy_range(Mover mover, const Pattern& pattern, Position at, std::size_t offset, std::size_t bytes) {
  at.unpacked += pattern.displacement + offset / pattern.size * pattern.stride;
  if (const std::size_t inside = offset % pattern.size; inside > 0) {
    const std::size_t head = std::min(bytes, pattern.size - inside);
    copy_within(mover, pattern, at, inside, head);
    at = at + Position{pattern.stride, head};
    bytes -= head;
  }
  const std::size_t whole = bytes / pattern.size;
  copy_repetitions(mover, pattern, at, step_of(pattern), whole);
  if (const std::size_t tail = bytes % pattern.size; tail > 0) {
    copy_within(mover, pattern, at + whole * step_of(pattern), 0, tail);
  }
}

template <class Mover>
void copy_items(Mover mover, const Pattern& items, const void* base, std::size_t offset,
                std::span<const std::byte> packed) {
  if (packed.empty()) return;
  const Position at{reinterpret_cast<Address>(base), reinterpret_cast<Address>(packed.data())};
  if (items.is_one_run()) return mover.run(at + Position{items.displacement + offset, 0}, packed.size());
  copy_range(mover, items, at, offset, packed.size());
}

}  // namespace

// Two items show how any number of them repeat: they merge into one run, or they reveal the stride.
Layout::Layout(const TypeMap& item, std::ptrdiff_t extent, Origin origin)
    : size_{item.pattern.bytes()},
      extent_{extent},
      origin_{origin},
      summary_{item.summary},
      items_{item.repeated(2, extent).pattern} {}

void Layout::pack(const std::byte* base, std::size_t offset, std::span<std::byte> out) const noexcept {
  copy_items(Copier<Direction::pack>{}, items_, base, offset, out);
}

void Layout::unpack(std::byte* base, std::size_t offset, std::span<const std::byte> in) const noexcept {
  copy_items(Copier<Direction::unpack>{}, items_, base, offset, in);
}

Address Layout::address_of(Address base, std::size_t offset) const noexcept {
  Address found = 0;
  const std::byte unused{};
  copy_items(Finder{&found}, items_, reinterpret_cast<const void*>(base), offset, {&unused, 1});
  return found;
}

void Layout::list_runs(Address base, std::size_t offset, std::span<const std::byte> packed,
                       std::vector<Runs>& runs) const {
  copy_items(Lister{&runs}, items_, reinterpret_cast<const void*>(base), offset, packed);
}

}  // namespace hnbc::detail
