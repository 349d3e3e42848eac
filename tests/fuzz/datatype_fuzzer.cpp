// Any datatype is flattened into a layout that packs and unpacks by its type map, unless it is too long.

#include <cstring>
#include <random>
#include <span>

#include "described_type.hpp"
#include "fuzzing.hpp"
#include "operands/flatten.hpp"

namespace hnbc::test {
namespace {

using detail::Layout;
using Bytes = std::vector<std::byte>;

std::vector<std::int64_t> places_of(const DescribedType& type, std::uint64_t offset, std::size_t length) {
  std::vector<std::int64_t> places(length);
  for (std::int64_t& place : places) place = static_cast<std::int64_t>(type.place_in_row(offset++));
  return places;
}

/// What only a walk through a whole item can show.
void check_summary(const DescribedType& type, const Layout& layout) {
  const std::vector<std::int64_t> two = places_of(type, 0, 2 * type.bytes());
  const auto [low, last] = std::ranges::minmax(std::span{two}.first(type.bytes()));
  demand(layout.true_lower_bound() == low && layout.true_extent() == last + 1 - low,
         "the bounds are the data's");
  const auto apart = [](std::int64_t place, std::int64_t next) { return next != place + 1; };
  demand(layout.dense() == (std::ranges::adjacent_find(two, apart) == two.end()), "just one run is dense");
}

/// The memory reaches just from the piece's lowest byte to its highest, so that a sanitizer guards the rest.
void check_piece(const DescribedType& type, const Layout& layout, std::uint64_t offset, std::size_t length) {
  std::vector<std::int64_t> places = places_of(type, offset, length);
  const auto span_of = [&] {
    const auto [low, last] = std::ranges::minmax(places);
    return std::pair{static_cast<std::uint64_t>(low),
                     static_cast<std::uint64_t>(last) - static_cast<std::uint64_t>(low)};
  };
  constexpr std::uint64_t widest = 8 << 10;
  while (span_of().second > widest) places.resize(places.size() / 2);
  const auto [low, reach] = span_of();
  const auto base_of = [low = low](Bytes& memory) {
    return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(memory.data()) - low);
  };

  static const Bytes noise = [] {
    Bytes bytes(widest + 1);
    std::ranges::generate(bytes, [random = std::minstd_rand{}]() mutable {
      return static_cast<std::byte>(1 + random() % 255);
    });
    return bytes;
  }();
  Bytes memory(noise.begin(), noise.begin() + static_cast<std::ptrdiff_t>(reach) + 1);
  Bytes packed(places.size());
  layout.pack(base_of(memory), offset, packed);
  Bytes expected(memory.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    demand(packed[i] == memory[places[i] - low], "each packed byte is the one that the type map names");
    expected[places[i] - low] = packed[i];
  }
  // Entries that overlap get equal bytes here, so their order does not matter.
  Bytes unpacked(memory.size());
  layout.unpack(base_of(unpacked), offset, packed);
  demand(std::memcmp(unpacked.data(), expected.data(), expected.size()) == 0,
         "unpacking writes those bytes, and no others");
}

void check(const DescribedType& type, FuzzedDataProvider& input) {
  detail::LayoutPtr layout;
  try {
    layout = detail::flatten(type.handle);
  } catch (const Error& error) {
    if (!type.is_too_long()) std::fprintf(stderr, "%s\n", error.what());
    return demand(type.is_too_long() && error.fault() == Fault::datatype,
                  "only a type that is too long is refused");
  }
  demand(!type.is_too_long(), "a type that is too long is refused");
  demand(layout->size() == type.bytes() && layout->extent() == type.extent,
         "the size and the extent are right");
  demand((layout->element() != detail::Element::opaque) == (type.basics.size() == 1),
         "just one basic type is an element");
  if (type.size == 0) return;
  if (type.tame && type.size <= 256) check_summary(type, *layout);

  const std::uint64_t items = std::min<std::uint64_t>(200, INT64_MAX / type.bytes());
  const std::uint64_t end = items * type.bytes();
  check_piece(type, *layout, 0, std::min<std::uint64_t>(end, 64));
  const auto offset = input.ConsumeIntegralInRange<std::uint64_t>(0, end - 1);
  const std::uint64_t longest = input.ConsumeIntegral<std::uint8_t>() == 255 ? 4096 : 200;
  check_piece(type, *layout, offset,
              input.ConsumeIntegralInRange<std::uint64_t>(1, std::min(end - offset, longest)));
}

}  // namespace
}  // namespace hnbc::test

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  // libFuzzer keeps a failing input only if it has the signals to itself.
  setenv("OMPI_MCA_opal_signal", "", 1);
  MPI_Init(argc, argv);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  return std::atexit([] { MPI_Finalize(); });
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  FuzzedDataProvider input{data, size};
  hnbc::test::TypeMaker maker{input};
  for (int made = 0; made < 8 && input.remaining_bytes() != 0; ++made) hnbc::test::check(maker.next(), input);
  return 0;
}
// NOLINTEND(readability-identifier-naming)
