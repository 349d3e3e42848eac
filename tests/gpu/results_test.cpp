// What the property tests do not reach: all ops, and the ways of calling that are not MPI's.

#include <array>
#include <future>
#include <list>
#include <random>

#include "fixture.hpp"

namespace hnbc::test {
namespace {

INSTANTIATE_TEST_SUITE_P(, Gpu,
                         testing::Values(GpuConfig{"copies"}, GpuConfig{"kernels"}, GpuConfig{"ipc"},
                                         GpuConfig{"copies", mpi_messages},
                                         GpuConfig{"kernels", mpi_messages}),
                         testing::PrintToStringParamName());

using Bytes = std::vector<std::byte>;

/// Random bits have NaNs of all kinds, and subnormals. Bytes from a short list add zeros, ties and near
/// values.
Bytes awkward_bytes(std::size_t count, int rank) {
  std::mt19937 random(rank);
  constexpr std::array<unsigned, 8> few{0, 0, 0, 0x80, 0x7f, 0xff, 0x3f, 0x40};
  Bytes bytes(count);
  for (std::size_t at = 0; at < count; ++at)
    bytes[at] = static_cast<std::byte>(at < count / 2 ? random() : few[random() % few.size()]);
  return bytes;
}

/// `reduce` takes the addresses of the input and the output.
template <class Reduce>
testing::AssertionResult has_the_hosts_bits(const Bytes& input, Reduce reduce) {
  Bytes expected(input.size());
  reduce(input.data(), expected.data());
  const GpuMemory send{input};
  const GpuMemory receive{Bytes(input.size())};
  reduce(send.address(), receive.address());
  return testing::AssertionResult{receive.read<std::byte>() == expected};
}

TEST_P(Gpu, EveryPredefinedOpGivesTheHostsBits) {
  const Engine engine = GetParam().engine();
  const Bytes input = awkward_bytes(6400, rank);
  const auto check = [&](const std::vector<MPI_Datatype>& types, const std::vector<MPI_Op>& ops) {
    for (std::size_t pair = 0; pair < types.size() * ops.size(); ++pair) {
      MPI_Datatype type = types[pair / ops.size()];
      MPI_Aint lower = 0;
      MPI_Aint extent = 0;
      MPI_Type_get_extent(type, &lower, &extent);
      const MPI_Aint count = std::ssize(input) / extent;
      EXPECT_TRUE(has_the_hosts_bits(input,
                                     [&](const void* in, void* out) {
                                       iallreduce(buffer(in, count, type), buffer(out, count, type),
                                                  ops[pair % ops.size()], MPI_COMM_WORLD)
                                           .wait();
                                     }))
          << "type " << pair / ops.size() << " of " << types.size() << ", op " << pair % ops.size();
    }
  };
  check({MPI_INT8_T, MPI_INT16_T, MPI_INT32_T, MPI_INT64_T, MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T,
         MPI_UINT64_T},
        {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_LAND, MPI_LOR, MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR});
  check({MPI_FLOAT, MPI_DOUBLE, MPI_LONG_DOUBLE}, {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX});
  check({MPI_C_FLOAT_COMPLEX, MPI_C_DOUBLE_COMPLEX}, {MPI_SUM, MPI_PROD});
  check({MPI_C_BOOL}, {MPI_LAND, MPI_LOR, MPI_LXOR});
  check({MPI_2INT, MPI_FLOAT_INT, MPI_SHORT_INT, MPI_LONG_INT, MPI_DOUBLE_INT, MPI_2REAL,
         MPI_2DOUBLE_PRECISION},
        {MPI_MINLOC, MPI_MAXLOC});
}

template <class T, class Op>
void expect_the_hosts_bits(const Bytes& input, Op op, const Options& options = {}) {
  const std::size_t count = input.size() / sizeof(T);
  EXPECT_TRUE(has_the_hosts_bits(input, [&](const void* in, void* out) {
    iallreduce(std::span{static_cast<const T*>(in), count}, std::span{static_cast<T*>(out), count}, op,
               MPI_COMM_WORLD, options)
        .wait();
  })) << __PRETTY_FUNCTION__;
}

TEST_P(Gpu, HalvesAndAveragesGiveTheHostsBits) {
  const Engine engine = GetParam().engine();
  const Bytes input = awkward_bytes(40'000, rank);
  const auto check = [&]<class T>(T /*type*/) {
    expect_the_hosts_bits<T>(input, average);
    expect_the_hosts_bits<T>(input, average, {.reproducible = true});
    for (MPI_Op op : {MPI_SUM, MPI_PROD}) expect_the_hosts_bits<T>(input, op);
  };
  check(f16{}), check(bf16{}), check(float{}), check(double{}), check(std::complex<float>{});
  for (MPI_Op op : {MPI_MIN, MPI_MAX})
    expect_the_hosts_bits<f16>(input, op), expect_the_hosts_bits<bf16>(input, op);
}

TEST_P(Gpu, KernelsAndIpcAreUsedJustWhenAskedFor) {
  NEEDS_STAND_IN();
  const Engine engine = GetParam().engine();
  const GpuSum sum{long_count};
  ibarrier(MPI_COMM_WORLD).wait();
  ibarrier(MPI_COMM_WORLD).wait();
  const auto count = STAND_IN(count);
  const std::array before{count("cuLaunchKernel"), count("bytes to the host"), count("pageable copies")};
  // In place, an input does not last, and is lent from a stash.
  iallreduce(in_place, sum.send.as<Word>(), std::plus{}, MPI_COMM_WORLD).wait();
  if (ranks == 2) {
    EXPECT_EQ(count("cuLaunchKernel") != before[0], GetParam().use != "copies");
  }
  EXPECT_EQ(count("bytes to the host") == before[1], GetParam().use == "ipc");
  EXPECT_EQ(count("pageable copies"), before[2]);
  EXPECT_TRUE(same_words(sum.send.read<Word>(), sum.expected()));
}

TEST_P(Gpu, AMisalignedBufferIsFoldedToo) {
  const Engine engine = GetParam().engine();
  const Words input = input_of(rank, long_count);
  Bytes shifted(input.size() * sizeof(Word) + 1);
  std::memcpy(&shifted[1], input.data(), shifted.size() - 1);
  const GpuMemory memory{shifted};
  iallreduce(in_place, buffer(&memory.as<std::byte>()[1], std::ssize(input), MPI_UINT32_T), MPI_SUM,
             MPI_COMM_WORLD)
      .wait();
  EXPECT_EQ(std::memcmp(&memory.read<std::byte>()[1], folded(ranks, long_count).data(), shifted.size() - 1),
            0);
}

TEST_P(Gpu, AUsersOpMayHaveItemsLongerThanAPiece) {
  using Item = std::array<Word, 1500>;
  const Engine engine = GetParam().engine();
  const GpuSum sum{5 * Item{}.size()};
  const auto op = [](Item left, const Item& right) {
    return std::ranges::transform(left, right, left.begin(), compose), left;
  };
  iallreduce(sum.send.as<const Item>(), sum.receive.as<Item>(), op, MPI_COMM_WORLD).wait();
  EXPECT_TRUE(same_words(sum.receive.read<Word>(), folded(ranks, 5 * Item{}.size(), 0, compose)));
}

TEST_P(Gpu, TheBlocksOfOneBufferMayBeInMemoryOfDifferentKinds) {
  const Engine engine = GetParam().engine();
  std::list<GpuSum> blocks;
  std::vector<MPI_Aint> from;
  std::vector<MPI_Aint> to;
  for (int peer = 0; peer < ranks; ++peer) {
    const GpuSum& block =
        blocks.emplace_back(long_count, peer, peer % 2 == 0 ? MemoryKind::pageable : MemoryKind::device);
    MPI_Get_address(block.send.address(), &from.emplace_back());
    MPI_Get_address(block.receive.address(), &to.emplace_back());
  }
  const std::vector<std::size_t> counts(ranks, long_count);
  const std::vector<MPI_Datatype> types(ranks, MPI_UINT32_T);
  ialltoallw(hnbc::blocks(MPI_BOTTOM, counts, from, types), hnbc::blocks(MPI_BOTTOM, counts, to, types),
             MPI_COMM_WORLD)
      .wait();
  for (int peer = 0; const GpuSum& block : blocks)
    EXPECT_TRUE(same_words(block.receive.read<Word>(), input_of(peer++, long_count, rank)));
}

TEST_P(Gpu, AUsersScheduleMayUpdateDeviceMemory) {
  const Engine engine = GetParam().engine();
  const Schedule schedule{"add_sums", [](Builder& b) {
                            const Region mine = b.output().part(b.rank(), b.ranks());
                            const Region sums = b.reduce_scatter(b.input(), b.scratch(mine.size()));
                            b.update<Word>(
                                sums, mine,
                                [](std::span<const Word> from, std::span<Word> into, std::size_t /*first*/) {
                                  std::ranges::transform(from, into, into.begin(), add);
                                });
                            b.allgather(mine, b.output());
                          }};
  const GpuSum sum{long_count};
  for (int step = 0; step < 2; ++step)
    irun(schedule, sum.send.as<const Word>(), sum.receive.as<Word>(), std::plus{}, MPI_COMM_WORLD).wait();
  Words twice = sum.expected();
  for (Word& word : twice) word *= 2;
  EXPECT_TRUE(same_words(sum.receive.read<Word>(), twice));
}

/// A container that moves, as thrust::device_vector does.
struct DeviceVector {
  [[nodiscard]] Word* begin() const { return memory->as<Word>().data(); }
  [[nodiscard]] Word* end() const { return begin() + memory->as<Word>().size(); }
  std::shared_ptr<GpuMemory> memory;
};

TEST_P(Gpu, TheProgressThreadFinishesAnOwnedBufferAndCallsBack) {
  const Engine engine = GetParam().engine(ProgressBy::thread);
  auto memory = std::make_shared<GpuMemory>(input_of(rank, long_count));
  const GpuMemory* const borrowed = memory.get();
  std::promise<Words> result;
  iallreduce(in_place, owned(DeviceVector{std::move(memory)}), std::plus{}, MPI_COMM_WORLD)
      .on_complete([&](const std::optional<Error>& error) {
        result.set_value(error ? Words{} : borrowed->read<Word>());
      });
  EXPECT_TRUE(same_words(result.get_future().get(), folded(ranks, long_count)));
}

using GpuIpc = JobTest;

TEST_F(GpuIpc, AFreedBuffersAddressMayBeReusedAndTheMappingsAreBounded) {
  const Engine engine = GpuConfig{"ipc"}.engine();
  const bool counted = STAND_IN(count) != nullptr;
  const long before = counted ? STAND_IN(count)("cuIpcOpenMemHandle") : 0;
  for (Word salt = 0; salt < 20; ++salt) EXPECT_TRUE(GpuSum(3000 + 500 * (salt % 3), salt).run());
  std::list<GpuSum> sums;
  for (Word salt = 0; salt < 70; ++salt) EXPECT_TRUE(sums.emplace_back(3000, salt).run());
  if (!counted) return;
  EXPECT_GE(STAND_IN(count)("cuIpcOpenMemHandle") - before, 89);
  EXPECT_EQ(STAND_IN(count)("mappings"), 64);
  const long opened = STAND_IN(count)("cuIpcOpenMemHandle");
  EXPECT_TRUE(sums.back().run());
  EXPECT_EQ(STAND_IN(count)("cuIpcOpenMemHandle"), opened);
}

TEST_F(GpuIpc, WhereItIsRefusedTheBytesAreStaged) {
  NEEDS_STAND_IN();
  const Engine engine = GpuConfig{"ipc"}.engine();
  for (const char* refused : {"cuIpcOpenMemHandle", "cuIpcGetMemHandle"}) {
    const GpuSum sum{10'000};
    if (rank == last_rank) STAND_IN(fail)(refused, 0, 1000);
    for (int again = 0; again < 2; ++again) EXPECT_TRUE(sum.run());
    STAND_IN(fail)("", 0, 0);
  }
}

}  // namespace
}  // namespace hnbc::test
