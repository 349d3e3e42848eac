// Offsets and counts that do not fit an int. Only the pages that are written take memory.

#include <sys/mman.h>

#include <array>
#include <climits>
#include <memory>

#include "fixture.hpp"

namespace hnbc::test {
namespace {

using DropInLarge = PairTest;

std::shared_ptr<unsigned char[]> zeros(std::size_t bytes) {
  void* memory =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc{};
  madvise(memory, bytes, MADV_HUGEPAGE);
  return {static_cast<unsigned char*>(memory), [bytes](unsigned char* mapped) { munmap(mapped, bytes); }};
}

TEST_F(DropInLarge, ABlockMayLieBeyondFourGiB) {
  const auto memory = zeros(std::size_t{17} << 30);
  const std::int64_t mine = rank + 1;
  const std::array counts{1, 1};
  const std::array offsets{0, INT_MAX};
  MPI_Allgatherv(&mine, 1, MPI_INT64_T, memory.get(), counts.data(), offsets.data(), MPI_INT64_T,
                 MPI_COMM_WORLD);
  const auto* all = reinterpret_cast<const std::int64_t*>(memory.get());
  EXPECT_EQ(std::pair(all[0], all[INT_MAX]), std::pair(1L, 2L));
}

TEST_F(DropInLarge, CountsMaySumPastAnIntAndAUsersOpSeesNoneOfThat) {
  MPI_Op op = MPI_OP_NULL;
  MPI_Op_create(
      [](void* left, void* right, int* count, MPI_Datatype* /*type*/) {
        EXPECT_GT(*count, 0);
        MPI_Reduce_local(left, right, *count, MPI_UINT8_T, MPI_BOR);
      },
      1, &op);
  constexpr std::size_t share = (1 << 30) + 8;
  const auto input = zeros(2 * share);
  const auto output = zeros(share);
  input[0] = input[share - 1] = input[share] = input[2 * share - 1] = rank + 1;
  MPI_Reduce_scatter_block(input.get(), output.get(), share, MPI_UINT8_T, op, MPI_COMM_WORLD);
  EXPECT_EQ(std::tuple(output[0], output[share / 2], output[share - 1]), std::tuple(3, 0, 3));
  MPI_Op_free(&op);
}

#if MPI_VERSION >= 4
TEST_F(DropInLarge, ALargeCountMayPassAnInt) {
  constexpr MPI_Count count = MPI_Count{INT_MAX} + 10;
  const auto memory = zeros(count + 1);
  if (rank == 0) memory[0] = memory[count - 1] = memory[count] = 7;
  MPI_Bcast_c(memory.get(), count, MPI_BYTE, 0, MPI_COMM_WORLD);
  EXPECT_EQ(std::tuple(memory[0], memory[count - 1], memory[count]), std::tuple(7, 7, rank == 0 ? 7 : 0));
}
#endif

}  // namespace
}  // namespace hnbc::test
