// Spawned jobs. A spawned job runs the test that spawned it, and mpiexec fails if any job does.

#include <array>
#include <filesystem>

#include "fixture.hpp"
#include "mpi_trial.hpp"
#include "support/process.hpp"

namespace hnbc::test {
namespace {

TEST(DropInJobs, EachJobIsServedAndWhatSpansTwoGoesToTheLibrary) {
  MPI_Comm parent = MPI_COMM_NULL;
  MPI_Comm_get_parent(&parent);
  const bool is_child = parent != MPI_COMM_NULL;
  const std::size_t arenas = arena_count();
  for (int jobs_left = is_child ? 1 : 2; jobs_left > 0; --jobs_left) {
    MPI_Comm jobs = parent;
    if (!is_child) {
      std::string command = std::filesystem::read_symlink("/proc/self/exe");
      std::string filter = "--gtest_filter=DropInJobs.*";
      std::array<char*, 2> arguments{filter.data(), nullptr};
      // The second program has an environment of its own.
      std::array<MPI_Info, 2> infos{MPI_INFO_NULL};
      MPI_Info_create(&infos[1]);
      MPI_Info_set(infos[1], "env", "TEST_PROGRAM=second");
      MPI_Comm_spawn_multiple(2, std::array{command.data(), command.data()}.data(),
                              std::array{arguments.data(), arguments.data()}.data(), std::array{1, 1}.data(),
                              infos.data(), 0, MPI_COMM_WORLD, &jobs, MPI_ERRCODES_IGNORE);
      MPI_Info_free(&infos[1]);
    }
    MpiSum within{1 << 18};
    MPI_Request pending = within.start();
    if (rank_in(MPI_COMM_WORLD) != 0) finish(pending);
    for (const bool children_last : {true, false}) {
      MPI_Comm merged = MPI_COMM_NULL;
      MPI_Intercomm_merge(jobs, is_child == children_last ? 1 : 0, &merged);
      MpiSum across{3, 0, merged};
      MPI_Request request = across.start();
      finish(request);
      EXPECT_TRUE(across.right());
      EXPECT_TRUE(MpiSum(3, 0, merged).run());

      MPI_Comm own_job = MPI_COMM_NULL;
      MPI_Comm_split(merged, is_child ? 1 : 0, 0, &own_job);
      expect_all_right_in_mpi(Venue{own_job});
      MPI_Comm_free(&merged);
    }
    finish(pending);
    EXPECT_TRUE(within.right());
    MPI_Comm_disconnect(&jobs);
  }
  EXPECT_EQ(arena_count(), arenas);
}

}  // namespace
}  // namespace hnbc::test
