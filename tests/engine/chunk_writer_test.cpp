#include "engine/transport/chunk_writer.hpp"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace hnbc::detail {
namespace {

// A new writer times both kinds of store in its first writes, so each length meets both.
TEST(ChunkWriter, WritesTheSameBytesWhicheverStoresItTakes) {
  constexpr std::size_t tile_bytes = sizeof(ChunkWriter::Tile);
  constexpr std::size_t start = 5;
  constexpr std::byte guard{0xee};
  std::mt19937 random{1};
  std::vector<std::byte> source(10 * tile_bytes);
  for (std::byte& byte : source) byte = static_cast<std::byte>(random());
  const Layout three_of_seven{TypeMap::basic(Element::byte, 1).repeated(3, 1), 7, Layout::Origin::derived};

  for (const bool scattered : {false, true}) {
    for (const std::size_t bytes : {std::size_t{17}, tile_bytes, tile_bytes + 1, 4 * tile_bytes - 9}) {
      std::vector<std::byte> expected(bytes + 64, guard);
      for (std::size_t at = start; at < start + bytes; ++at)
        expected[at - start] = source[scattered ? at / 3 * 7 + at % 3 : at];
      const Place from{Place::at(source.data()).address, scattered ? &three_of_seven : nullptr, start};

      ChunkWriter::Tile tile{};
      ChunkWriter writer{ChunkWriter::Reader::far, tile};
      for (int write = 0; write < 3; ++write) {
        std::vector<std::byte> chunk(expected.size(), guard);
        writer.write(chunk.data(), from, bytes);
        ASSERT_TRUE(chunk == expected)
            << bytes << " bytes, write " << write << (scattered ? ", scattered" : "");
      }
    }
  }
}

}  // namespace
}  // namespace hnbc::detail
