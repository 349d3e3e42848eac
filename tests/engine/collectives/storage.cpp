#include "storage.hpp"

#include <algorithm>
#include <numeric>

namespace hnbc::test {
namespace {

constexpr std::ptrdiff_t word_bytes = sizeof(Word);

}  // namespace

MappedType::Bounds Storage::Block::bounds() const {
  if (items == 0) return {byte_offset, byte_offset};
  const MappedType::Bounds first = type.bounds_of(1);
  const std::ptrdiff_t last = (items - 1) * type.extent();
  return {byte_offset + first.low + std::min<std::ptrdiff_t>(last, 0),
          byte_offset + first.high + std::max<std::ptrdiff_t>(last, 0)};
}

Storage::Storage(const std::vector<std::size_t>& lengths, Cut cut, Order order,
                 const std::function<MappedType()>& next_type, std::mt19937_64& random)
    : type_{next_type()} {
  for (const std::size_t words : lengths) {
    const MappedType type = cut == Cut::typed ? next_type() : type_;
    blocks_.push_back({type, static_cast<std::ptrdiff_t>(words / type.entries().size())});
    tables_.counts.push_back(static_cast<std::int32_t>(blocks_.back().items));
    tables_.types.push_back(type.handle());
    words_ += words;
  }

  std::vector<std::size_t> numbers(lengths.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  if (order == Order::shuffled) std::shuffle(numbers.begin(), numbers.end(), random);
  tables_.offsets.resize(lengths.size());
  std::ptrdiff_t free_byte = 0;
  for (const std::size_t number : numbers) {
    Block& block = blocks_[number];
    const auto gap = static_cast<std::ptrdiff_t>(order == Order::shuffled ? random() % 3 : 0);
    if (cut == Cut::typed) {
      tables_.offsets[number] = block.byte_offset = free_byte + gap * word_bytes - block.bounds().low;
      free_byte = block.bounds().high;
    } else {
      tables_.offsets[number] = items_ + gap;
      block.byte_offset = (items_ + gap) * type_.extent();
      items_ += gap + block.items;
    }
  }
  allocate(random);
}

void Storage::allocate(std::mt19937_64& random) {
  constexpr std::ptrdiff_t margin = 64;
  MappedType::Bounds all;
  for (const Block& block : blocks_) {
    const MappedType::Bounds bounds = block.bounds();
    all = {std::min(all.low, bounds.low), std::max(all.high, bounds.high)};
  }
  base_ = margin - all.low;
  memory_.assign((base_ + all.high + margin) / word_bytes, Guarded::guard);
  if (Twin::make != nullptr) (twin_ = Twin::make(memory_.size(), random()))->write(memory_);
}

void Storage::write(const Words& image) {
  twin_ ? twin_->write(image) : void(std::ranges::copy(image, memory_.begin()));
}

Storage Storage::move_away(std::mt19937_64& random) {
  Storage old = *this;
  old.memory_.swap(memory_);
  allocate(random);
  return old;
}

Buffer<void> Storage::whole() {
  return {(twin_ ? twin_->address() : memory_.data()) + base_ / word_bytes, items_, type_.handle()};
}

Words Storage::blank() const {
  Words guards(memory_.size(), Guarded::guard);
  return guards;
}

void Storage::put(Words& image, std::size_t first_block, std::span<const Word> words) const {
  auto next = words.begin();
  for (std::size_t number = first_block; next != words.end(); ++number) {
    const Block& block = blocks_.at(number);
    const std::ptrdiff_t extent = block.type.extent();
    for (std::ptrdiff_t item = 0; item < block.items && next != words.end(); ++item) {
      for (const MappedType::Entry& entry : block.type.entries())
        image[(base_ + block.byte_offset + item * extent + entry.displacement) / word_bytes] = *next++;
    }
  }
}

}  // namespace hnbc::test
