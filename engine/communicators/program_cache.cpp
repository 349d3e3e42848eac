#include "engine/communicators/program_cache.hpp"

#include <cstring>
#include <utility>

namespace hnbc::detail {
namespace {

/// This many stay, whatever they weigh.
constexpr std::size_t fewest_entries = 16;
/// About 1 MiB.
constexpr std::size_t most_weight = 4096;

std::uint8_t hash_of(const Shape& shape, std::span<const BlockShape> blocks) {
  std::uint64_t hash = index(shape.collective) + shape.recipe;
  const auto mix = [&hash](std::int64_t word) {
    hash = (hash ^ hash >> 32 ^ static_cast<std::uint64_t>(word)) * 0x9e3779b97f4a7c15;
  };
  mix(shape.send.count);
  mix(shape.receive.count);
  mix(std::int64_t{shape.root} << 8 | shape.op);
  for (const BlockShape& block : blocks) mix(block.count);
  return static_cast<std::uint8_t>(hash >> 56);
}

std::size_t weight_of(const CachedProgram& entry) {
  // It may keep a datatype's layout alive, of any size.
  const auto has_gaps = [](const Footprint& footprint) { return footprint.run != 0 && !footprint.whole; };
  const std::size_t layouts = has_gaps(entry.send) || has_gaps(entry.receive) ? most_weight / 64 : 0;
  return 4 + entry.program->tasks.size() + entry.program->outlet_count + entry.blocks.size() + layouts;
}

}  // namespace

[[gnu::noinline]] const CachedProgram* ProgramCache::search(const Shape& shape,
                                                            std::span<const BlockShape> blocks) {
  const std::uint8_t hash = hash_of(shape, blocks);
  for (std::size_t entry = 0; entry < entries_.size(); ++entry) {
    const void* const found = std::memchr(&hashes_[entry], hash, entries_.size() - entry);
    if (found == nullptr) break;
    entry = static_cast<std::size_t>(static_cast<const std::uint8_t*>(found) - hashes_.data());
    if (entries_[entry].is_for(shape, blocks)) return latest_ = &entries_[entry];
  }
  return nullptr;
}

const CachedProgram& ProgramCache::add(CachedProgram entry) {
  latest_ = nullptr;
  const std::size_t weight = weight_of(entry);
  // Dropping the oldest would leave nothing for calls that take turns and are a few too many.
  while (entries_.size() == most_entries ||
         (entries_.size() >= fewest_entries && weight_ + weight > most_weight)) {
    const std::size_t victim = victims_() % entries_.size();
    weight_ -= weight_of(entries_[victim]);
    std::swap(entries_[victim], entries_.back());
    entries_.pop_back();
    hashes_[victim] = hashes_[entries_.size()];
  }
  hashes_[entries_.size()] = hash_of(entry.shape, entry.blocks);
  latest_ = &entries_.emplace_back(std::move(entry));
  weight_ += weight;
  return *latest_;
}

}  // namespace hnbc::detail
