// Engines on the communicators of spawned, connected and merged jobs. A spawned job runs the test that
// spawned it, and mpiexec fails if any job does.

#include <array>
#include <filesystem>

#include "support/engine_fixture.hpp"
#include "support/process.hpp"
#include "trial.hpp"

namespace hnbc::test {
namespace {

class Jobs : public testing::Test {
 protected:
  struct Program {
    int ranks;
    const char* variable = nullptr;
  };

  Jobs() { MPI_Comm_get_parent(&parent_); }

  [[nodiscard]] bool is_child() const { return parent_ != MPI_COMM_NULL; }
  [[nodiscard]] Venue::Group own_group() const {
    return is_child() ? Venue::Group::second : Venue::Group::first;
  }

  /// The intercommunicator between the first job and a new one, in either of them.
  [[nodiscard]] Venue spawn(const std::vector<Program>& programs) const {
    if (is_child()) return {parent_, own_group()};
    const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
    std::string command = std::filesystem::read_symlink("/proc/self/exe");
    std::string filter = std::string{"--gtest_filter="} + test.test_suite_name() + "." + test.name();
    std::string brief = "--gtest_brief=1";
    std::array<char*, 3> arguments{filter.data(), brief.data(), nullptr};

    std::vector<int> ranks;
    std::vector<MPI_Info> infos;
    for (const Program& program : programs) {
      ranks.push_back(program.ranks);
      MPI_Info_create(&infos.emplace_back());
      if (program.variable != nullptr) MPI_Info_set(infos.back(), "env", program.variable);
    }
    MPI_Comm made = MPI_COMM_NULL;
    MPI_Comm_spawn_multiple(static_cast<int>(programs.size()),
                            std::vector(programs.size(), command.data()).data(),
                            std::vector(programs.size(), arguments.data()).data(), ranks.data(), infos.data(),
                            0, MPI_COMM_WORLD, &made, MPI_ERRCODES_IGNORE);
    for (MPI_Info& info : infos) MPI_Info_free(&info);
    return {made, own_group()};
  }

  [[nodiscard]] static Venue merged(const Venue& jobs, bool own_last) {
    MPI_Comm made = MPI_COMM_NULL;
    MPI_Intercomm_merge(jobs.comm(), own_last ? 1 : 0, &made);
    return Venue{made};
  }

  static void expect_served(const Venue& venue) {
    expect_all_right(venue, {.collective{}, .root = 0, .op = OpForm::callable});
    expect_all_right(venue, {.collective{}, .items = 9000, .root = venue.size - 1});
  }

  /// Makes an engine on the venue, and expects that it shares memory with all members while it lasts.
  static void with_engine_on(const Venue& venue, const std::function<void()>& action) {
    const std::size_t before = arena_count();
    {
      const Engine engine = make_engine({}, venue.comm());
      EXPECT_EQ(arena_count(), before + venue.size);
      action();
    }
    EXPECT_EQ(arena_count(), before);
  }

 private:
  MPI_Comm parent_ = MPI_COMM_NULL;
};

TEST_F(Jobs, SpawnedProgramsShareMemoryWithTheirParentsAndMayBeMergedTwice) {
  const Venue jobs = spawn({{1}, {2}});
  with_engine_on(jobs, [&] {
    expect_served(jobs);
    expect_served(merged(jobs, is_child()).as_ring());
    const Venue children_first = merged(jobs, !is_child());
    expect_served(children_first);
    // Its first group has processes of both jobs.
    expect_served(children_first.in_two_groups(4));
    expect_served(Venue::world());
  });
}

TEST_F(Jobs, AnEngineOfOneJobLeavesWhatSpansTwoToAnother) {
  const Engine own = make_engine();
  const Venue jobs = spawn({{2}});
  const Venue all = merged(jobs, is_child());
  EXPECT_TRUE(fails(Fault::no_engine, "no engine covers comm", [&] { ibarrier(jobs.comm()).wait(); }));
  with_engine_on(all, [&] {
    const Venue world = Venue::world();
    Trial within{{.collective = Collective::alltoall, .items = 9000}, world};
    within.start();
    expect_served(jobs);
    expect_served(all);
    EXPECT_TRUE(within.finish());
  });
}

TEST_F(Jobs, SettingsFromASpawnedJobsOwnEnvironmentMustAgreeWithTheParents) {
  const Venue jobs = spawn({{1, "HNBC_CHUNK_BYTES=128"}});
  EXPECT_TRUE(fails(Fault::setting, "HNBC_CHUNK_BYTES=128", [&] { const Engine refused{jobs.comm()}; }));
  const Variable agreed{"HNBC_CHUNK_BYTES", "128"};
  const Engine engine{jobs.comm()};
  expect_all_right(jobs, {.collective{}, .items = 300});
}

TEST_F(Jobs, SpawningInALoopLeavesNothingBehind) {
  for (int jobs_left = is_child() ? 1 : 3; jobs_left > 0; --jobs_left) {
    const Venue jobs = spawn({{1}});
    with_engine_on(jobs, [&] { expect_all_right(jobs); });
  }
  for (const std::string& file : open_files()) EXPECT_FALSE(mentions(file, "memfd:hnbc"));
}

TEST_F(Jobs, ConnectedJobsShareMemory) {
  const Venue jobs = spawn({{2}});
  const Venue all = merged(jobs, is_child());
  std::array<char, MPI_MAX_PORT_NAME> port{};
  if (all.self == 0) MPI_Open_port(MPI_INFO_NULL, port.data());
  MPI_Bcast(port.data(), port.size(), MPI_CHAR, 0, all.comm());
  MPI_Comm made = MPI_COMM_NULL;
  (is_child() ? MPI_Comm_connect : MPI_Comm_accept)(port.data(), MPI_INFO_NULL, 0, MPI_COMM_WORLD, &made);
  if (all.self == 0) MPI_Close_port(port.data());

  const Venue connected{made, own_group()};
  with_engine_on(connected, [&] { expect_served(connected); });
}

}  // namespace
}  // namespace hnbc::test
