#include "engine/transport/ring.hpp"

#include <gtest/gtest.h>

#include <cstring>
#include <deque>
#include <random>
#include <vector>

namespace hnbc::detail {
namespace {

constexpr std::size_t cells = 64;
constexpr std::size_t longest = 1024;

struct Stamps : RingEnd {
  using RingEnd::stamp_for;
};

class Ring : public testing::Test {
 protected:
  void write(const std::vector<std::byte>& bytes) {
    writer.write({}, {.from = Place::at(bytes.data()), .length = bytes.size()}, no_chunk);
  }

  void expect_next(const std::vector<std::byte>& bytes) {
    const Envelope* envelope = reader.peek();
    ASSERT_NE(envelope, nullptr);
    const auto* payload = reinterpret_cast<const std::byte*>(envelope + 1);
    ASSERT_TRUE(std::vector<std::byte>(payload, payload + envelope->length()) == bytes);
    reader.pop(bytes.size());
  }

  std::mt19937 random{1};
  std::vector<std::byte> memory = std::vector<std::byte>((cells + 2) * cache_line + longest);
  RingWriter writer{memory.data(), cells};
  RingReader reader{memory.data(), cells};
};

TEST_F(Ring, APayloadThatLooksLikeAStampIsNeverTakenForARecord) {
  for (int record = 0; record < 5000; ++record) {
    // Each cell of the payload begins with the stamp that the reader will look for there on its next lap.
    std::vector<std::byte> bytes(random() % longest);
    std::uint64_t position = writer.position() + cells;
    for (std::size_t at = cache_line - sizeof(Envelope); at + 4 <= bytes.size(); at += cache_line) {
      const std::uint32_t stamp = Stamps::stamp_for(++position);
      std::memcpy(&bytes[at], &stamp, sizeof stamp);
    }
    write(bytes);
    expect_next(bytes);
    ASSERT_EQ(reader.peek(), nullptr) << "at cell " << reader.position();
  }
}

TEST_F(Ring, AFullRingKeepsItsRecordsInOrder) {
  std::deque<std::vector<std::byte>> unread;
  for (int record = 0; record < 5000; ++record) {
    std::vector<std::byte> bytes(random() % (record % 2 == 0 ? longest + 1 : 30));
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(random());
    for (; !writer.fits(bytes.size(), reader.position()); unread.pop_front()) {
      ASSERT_FALSE(unread.empty());
      expect_next(unread.front());
    }
    write(unread.emplace_back(std::move(bytes)));
  }
}

}  // namespace
}  // namespace hnbc::detail
