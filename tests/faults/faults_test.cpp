// Every allocation, system call and call of MPI fails in turn. docs/robustness.md says what must come of it.
//
// TEST_SEED sets the first seed and TEST_SEEDS their number. TEST_VICTIMS=1 makes each rank the victim in
// turn. With TEST_STRIDE=n, only every n-th fault is injected.

#include <cstdio>
#include <set>

#include "dice.hpp"
#include "environment.hpp"
#include "requests/pool.hpp"
#include "scheduler.hpp"
#include "sweep.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" decltype(PMPI_Comm_set_errhandler) __real_PMPI_Comm_set_errhandler;

namespace hnbc::test {
namespace {

using enum Collective;
using On = Story::On;
using Twist = Story::Twist;

constexpr std::size_t eager = 1024;
/// With chunks of 256 bytes: beyond all credit, and several bodies long.
constexpr std::size_t long_items = 3000;

const Config one_node{shared_memory, 256};
const Config a_node_each{mpi_messages, 256};
const Config two_nodes{"0,0,1,1", 256};

std::vector<Story> stories() {
  const std::vector<Scenario> brief{
      {.collective = allreduce}, {.collective = barrier}, {.collective = gatherv, .root = 1}};
  const std::vector<Scenario> lengthy{{.collective = bcast, .items = long_items, .root = 1},
                                      {.collective = allreduce, .items = long_items}};
  const std::vector<Scenario> typed{{.collective = alltoallw, .item_words = 6, .datatypes = true, .seed = 1},
                                    {.collective = reduce,
                                     .items = 200,
                                     .op = OpForm::borrowed,
                                     .item_words = 6,
                                     .datatypes = true,
                                     .seed = 2}};
  const std::vector<Scenario> persistent{
      {.collective = allgather, .items = 300, .persistent = true},
      {.collective = scan, .in_place = true, .persistent = true, .op = OpForm::callable}};
  const std::vector<Scenario> halo{{.collective = neighbor_alltoallv}};
  return {
      {"set_up_on_one_node", 3, one_node, eager, On::copy, Twist::set_up, {}},
      {"set_up_on_two_nodes", 3, two_nodes, eager, On::copy, Twist::set_up, {}},
      {"set_up_on_two_groups", 2, one_node, eager, On::two_groups, Twist::engine_on_groups, {}},
      {"short_in_shared_memory", 3, one_node, eager, On::copy, Twist::none, brief},
      {"short_in_messages", 3, a_node_each, eager, On::copy, Twist::none, brief},
      {"long_in_shared_memory", 3, one_node, eager, On::copy, Twist::none, lengthy},
      {"long_in_messages", 2, a_node_each, eager, On::copy, Twist::none, lengthy},
      {"long_on_two_nodes", 3, two_nodes, eager, On::copy, Twist::none, {lengthy[0]}},
      {"single_copy",
       2,
       {shared_memory, 1024},
       eager,
       On::copy,
       Twist::absent_peers,
       {{.collective = alltoall, .items = 20'000}}},
      {"heads_beyond_the_eager_limit",
       2,
       {mpi_messages, 1024},
       200,
       On::copy,
       Twist::absent_peers,
       std::vector<Scenario>(6, {.collective = bcast, .items = 100, .root = 1})},
      {"derived_types", 2, one_node, eager, On::copy, Twist::copied_types, typed},
      {"derived_types_in_messages", 2, a_node_each, eager, On::copy, Twist::none, {typed[1]}},
      {"persistent", 3, two_nodes, eager, On::copy, Twist::none, persistent},
      {"intercommunicator",
       4,
       two_nodes,
       eager,
       On::two_groups,
       Twist::none,
       {{.collective = allgather}, {.collective = bcast}}},
      {"intercommunicator_on_one_node", 3, one_node, eager, On::two_groups, Twist::none, brief},
      {"mpi_handles", 2, one_node, eager, On::copy, Twist::mpi_handles, brief},
      {"callbacks", 2, a_node_each, eager, On::copy, Twist::callbacks, brief},
      {"lent_buffers_and_keys", 3, {shared_memory, 4096}, eager, On::copy, Twist::lent_buffers, {}},
      {"ring", 2, one_node, eager, On::ring, Twist::none, halo},
      {"graph", 2, one_node, eager, On::graph, Twist::none, halo},
      {"distributed_graph", 2, one_node, eager, On::distributed_graph, Twist::none, halo},
  };
}

std::array<std::array<std::size_t, 3>, trouble_names.size()> totals;
std::set<std::string> all_that_failed;

void expect_no_findings(const Story& story, Process process) {
  const std::uint64_t first_seed = setting("TEST_SEED", 0);
  const std::size_t stride = setting("TEST_STRIDE", 1);
  const int victims = setting("TEST_VICTIMS", 0) != 0 ? story.ranks : 1;
  for (std::uint64_t seed = first_seed; seed < first_seed + setting("TEST_SEEDS", 1); ++seed) {
    for (int victim = 0; victim < victims; ++victim) {
      for (std::size_t trouble = 0; trouble < trouble_names.size(); ++trouble) {
        // Only its system calls are worth the time that it takes to read the real machine.
        const Variable machine{"HWLOC_SYNTHETIC", "pu:2"};
        if (static_cast<Trouble>(trouble) == Trouble::system_call) unsetenv("HWLOC_SYNTHETIC");
        const Sweep done =
            sweep(story, seed, {static_cast<Trouble>(trouble), victim, seed % stride}, stride, process);
        if (!done.possible) std::printf("No system call fails here: that needs seccomp's notifications.\n");
        for (const std::string& finding : done.findings)
          ADD_FAILURE() << "TEST_SEED=" << seed << ", " << finding;
        std::ranges::transform(totals[trouble], done.endings, totals[trouble].begin(), std::plus{});
        all_that_failed.insert(done.failed.begin(), done.failed.end());
        EXPECT_TRUE(static_cast<Trouble>(trouble) != Trouble::allocation || stride > 1 ||
                    !done.failed.empty());
      }
    }
  }
}

// What a process makes once: the map of the real machine, layouts of predefined types, keys.
TEST(Faults, InTheFirstUseOfAProcess) {
  const Scenario typed{.collective = allreduce, .op = OpForm::borrowed, .item_words = 6, .datatypes = true};
  expect_no_findings({"", 1, one_node, eager, On::copy, Twist::set_up, {typed}}, Process::fresh);
}

class FaultsIn : public testing::TestWithParam<Story> {};
INSTANTIATE_TEST_SUITE_P(, FaultsIn, testing::ValuesIn(stories()), testing::PrintToStringParamName());

TEST_P(FaultsIn, Turn) { expect_no_findings(GetParam(), Process::warm); }

void print_totals() {
  std::printf("%-12s %9s %9s %9s\n", "fault", "right", "recovered", "fatal");
  for (std::size_t trouble = 0; trouble < totals.size(); ++trouble) {
    const auto [right, recovered, fatal] = totals[trouble];
    std::printf("%-12s %9zu %9zu %9zu\n", trouble_names[trouble], right, recovered, fatal);
  }
  std::printf("These failed:");
  for (const std::string& name : all_that_failed) std::printf(" %s;", name.c_str());
  std::printf("\n");
}

}  // namespace
}  // namespace hnbc::test

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  for (const MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF})
    __real_PMPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  hnbc::detail::Pool::batch_bytes = 0;
  testing::InitGoogleTest(&argc, argv);
  hnbc::test::clear_environment();
  const int failed = RUN_ALL_TESTS();
  hnbc::test::print_totals();
  MPI_Finalize();
  return failed;
}
