#include "engine/collectives/updates.hpp"

#include <algorithm>
#include <memory>
#include <string>

#include "hnbc/error.hpp"

namespace hnbc::detail {

void Update::apply(Place before, Place from, Place result, std::size_t position, std::size_t bytes) {
  const auto is_array = [this](Place place) {
    return place.dense() && ((place.address + place.offset) & (function_.alignment - 1)) == 0;
  };
  if (!is_array(from) || !is_array(result)) return apply_in_tiles(before, from, result, position, bytes);
  if (!before.dense() || before.data() != result.data()) before.read(result.data(), bytes);
  call(from.data(), result.data(), position, bytes);
}

/// For items with gaps, and for those of a message that lie askew.
void Update::apply_in_tiles(Place before, Place from, Place result, std::size_t position, std::size_t bytes) {
  constexpr std::size_t tile_bytes = 8 << 10;
  const std::size_t tile = std::max(function_.item_bytes, tile_bytes - tile_bytes % function_.item_bytes);
  tiles_.resize(2 * tile + function_.alignment);
  void* room = tiles_.data();
  std::size_t space = tiles_.size();
  auto* const into = static_cast<std::byte*>(std::align(function_.alignment, 2 * tile, room, space));
  for (std::size_t offset = 0; offset < bytes; offset += tile) {
    const std::size_t length = std::min(tile, bytes - offset);
    (before + offset).read(into, length);
    (from + offset).read(into + tile, length);
    call(into + tile, into, position + offset, length);
    (result + offset).write(into, length);
  }
}

void Update::call(const std::byte* from, std::byte* into, std::size_t position, std::size_t bytes) const {
  const auto failure = [this](const std::string& detail) {
    return Error{Fault::op, "the update in step " + std::to_string(step_) + " threw" + detail};
  };
  try {
    function_.apply(from, into, bytes / function_.item_bytes, position / function_.item_bytes);
  } catch (const std::exception& exception) {
    throw failure(std::string{": "} + exception.what());
  } catch (...) {
    throw failure("");
  }
}

}  // namespace hnbc::detail
