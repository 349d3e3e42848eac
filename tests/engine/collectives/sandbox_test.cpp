// A rank that may not copy to or from other processes, as in many containers. A process cannot drop its
// seccomp filter, so this is a program of its own.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <cstddef>

#include "pause.hpp"
#include "support/engine_fixture.hpp"
#include "trial.hpp"

namespace hnbc::test {
namespace {

using enum Collective;

bool give_up_single_copy() {
  std::array<sock_filter, 5> rules{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 2, 0),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 1, 0),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)}};
  const sock_fprog filter{rules.size(), rules.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

class Sandbox : public JobTest {
 protected:
  void SetUp() override {
    if (!on_all_ranks(rank != 0 || give_up_single_copy())) GTEST_SKIP() << "needs seccomp filters";
  }

  /// Rank 0 tries to finish alone before the others come back.
  void run_with_absent_peers(Engine& engine, const Scenario& scenario) const {
    ibarrier(world.comm()).wait();
    Trial trial{scenario, world};
    trial.start();
    meet();
    for (int polls = 0; rank == 0 && polls < 100; ++polls)
      engine.poll(), stay_away(std::chrono::microseconds{25});
    meet();
    EXPECT_TRUE(trial.finish());
  }

  const Venue world = Venue::world();
};

TEST_F(Sandbox, ARefusedCopyLeavesTheDataRightAndPrintsNothing) {
  for (const Collective collective : {bcast, gather, alltoall}) {
    EXPECT_EQ(stderr_of([&] {
                Engine engine = make_engine();
                run_with_absent_peers(engine, {.collective = collective, .items = 2 << 20});
              }),
              "");
  }
}

TEST_F(Sandbox, TheReportNamesTheRefusal) {
  const Variable report{"HNBC_REPORT", "1"};
  const std::string text = stderr_of([&] {
    Engine engine = make_engine();
    run_with_absent_peers(engine, {.collective = allgather, .items = 1 << 18});
  });
  EXPECT_TRUE(mentions(text, rank == 0 ? "single copy was refused: Operation not permitted" : ""));
}

}  // namespace
}  // namespace hnbc::test
