// Making an engine: its settings, its report, and machines that refuse it shared memory.

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <optional>
#include <sstream>

#include "support/engine_fixture.hpp"
#include "support/process.hpp"

namespace hnbc::test {
namespace {

/// Lowers one of this process's soft limits for as long as it lives.
class Limit {
 public:
  Limit(int resource, rlim_t value) : resource_{resource} {
    getrlimit(resource, &before_);
    const rlimit lowered{value, before_.rlim_max};
    setrlimit(resource, &lowered);
  }
  ~Limit() { setrlimit(resource_, &before_); }

 private:
  int resource_;
  rlimit before_{};
};

/// With single spaces between its words.
std::string squeezed(const std::string& text) {
  std::istringstream words{text};
  std::string result;
  for (std::string word; words >> word;) result += word + ' ';
  return result;
}

class Settings : public JobTest {
 protected:
  /// What an engine prints when it is destroyed after three sums of 400 bytes.
  static std::string report_of(Engine engine) {
    for (Word salt = 0; salt < 3; ++salt) EXPECT_TRUE(Sum(100, salt).run());
    return stderr_of([&] { const Engine gone = std::move(engine); });
  }

  /// Only rank 0 reports.
  void expect_report(const std::string& report, const std::string& words) const {
    EXPECT_TRUE(rank == 0 ? mentions(squeezed(report), words) : testing::AssertionResult{report.empty()});
  }

  static void open_engine() { const Engine engine{MPI_COMM_WORLD}; }
};

TEST_F(Settings, AMalformedValueOnOneRankIsNamedOnAll) {
  const std::vector<std::pair<const char*, std::vector<std::string>>> malformed{
      {"HNBC_NODES", {"a", "0,,1", "0,1,", "-1", "0 1", "0;1", "1.5", "99999999999", std::string(5000, ',')}},
      {"HNBC_ALGORITHM", {"fastest", "ring,direct", "1"}},
      {"HNBC_CHUNK_BYTES", {"0", "32", "100", "-64", "64k", "0x40", "2097152", "18446744073709551680"}},
      {"HNBC_REPORT", {"2", "maybe"}}};
  for (const auto& [name, values] : malformed) {
    for (const std::string& value : values) {
      const Variable variable{name, rank == last_rank ? value : ""};
      const std::string words =
          "on rank " + std::to_string(last_rank) + ", " + name + " is \"" + value.substr(0, 20);
      EXPECT_TRUE(fails(Fault::setting, words, open_engine));
    }
  }
  EXPECT_EQ(report_of(Engine{MPI_COMM_WORLD}), "");
}

TEST_F(Settings, ValuesThatDifferBetweenRanksAreRefusedOnAll) {
  if (ranks == 1) GTEST_SKIP() << "needs a peer";
  for (const auto& [name, value] :
       {std::pair{"HNBC_NODES", "0,1"}, {"HNBC_ALGORITHM", "ring"}, {"HNBC_CHUNK_BYTES", "128"}}) {
    const Variable variable{name, rank == last_rank ? value : ""};
    EXPECT_TRUE(fails(Fault::setting, std::string{name} + '=' + value, open_engine));
  }
}

TEST_F(Settings, OnlyThoseThatDifferAreNamed) {
  if (ranks == 1) GTEST_SKIP() << "needs a peer";
  const Variable variable{"HNBC_CHUNK_BYTES", rank == last_rank ? "128" : ""};
  EXPECT_TRUE(fails(Fault::setting, "are HNBC_CHUNK_BYTES=128, but on rank 0 they are HNBC_CHUNK_BYTES=65536",
                    open_engine));
}

TEST_F(Settings, AMisspeltNameGetsOneWarningWithTheNearest) {
  for (const auto& [typed, meant] : {std::pair{"HNBC_REPROT", "HNBC_REPORT"},
                                     {"hnbc_nodes", "HNBC_NODES"},
                                     {"HBNC_TUNING", "HNBC_TUNING"},
                                     {"HNBC_ALGO", "HNBC_ALGORITHM"}}) {
    const Variable variable{typed, "1"};
    const Variable harmless{"hnbc_ROOT", "/opt"};
    const std::string warning =
        std::string{"hnbc: "} + typed + " is not a setting, and is ignored; did you mean " + meant + "?\n";
    EXPECT_EQ(stderr_of(open_engine), rank == 0 ? warning : "");
    EXPECT_EQ(stderr_of(open_engine), "");
  }
  std::optional<Variable> on_one_rank;
  if (rank == last_rank) on_one_rank.emplace("HNBC_\n\"\x1b\xff\xc3\xa9", "1");
  EXPECT_EQ(stderr_of(open_engine).starts_with("hnbc: HNBC_\\n\\\"\\x1b\\xff\xc3\xa9 is not"),
            rank == last_rank);
}

TEST_F(Settings, ValuesMayBeTypedInAnyCaseAndWithSpaces) {
  const bool sloppy = rank == 0;
  const Variable nodes{"HNBC_NODES", sloppy ? " 0, 1 ,2,3,4,5,6,\t07\r\n" : mpi_messages};
  const Variable algorithm{"HNBC_ALGORITHM", sloppy ? " Direct-Shares\r" : "direct_shares"};
  const Variable chunk_bytes{"HNBC_CHUNK_BYTES", sloppy ? " 128\r" : "128"};
  const Variable report{"HNBC_REPORT", sloppy ? "Yes\r" : " OFF"};
  expect_report(report_of(Engine{MPI_COMM_WORLD}), "allreduce direct_shares 3 1200");
}

TEST_F(Settings, TheReportCountsCollectivesAndNamesTheTransport) {
  const Variable report{"HNBC_REPORT", "1"};
  for (const std::string& nodes : layouts()) {
    const std::string text = report_of(make_engine({.nodes = nodes, .algorithm = "ring"}));
    EXPECT_EQ(text.starts_with("hnbc: served 3 collectives\n"), rank == 0) << text;
    expect_report(text, "allreduce ring 3 1200");
    expect_report(text, ranks == 1               ? "nodes: 1; transport: none"
                        : nodes == shared_memory ? "nodes: 1; transport: shared memory"
                        : nodes == mpi_messages  ? "transport: MPI messages"
                                                 : "nodes: 2; transport: shared memory and MPI messages");
  }
}

class Refusal : public Settings {
 protected:
  void SetUp() override {
    if (ranks == 1) GTEST_SKIP() << "needs a peer";
  }

  /// Makes an engine while the last rank is under a limit. That must print nothing.
  Engine engine_under(int resource, rlim_t value) {
    std::optional<Engine> engine;
    const std::string printed = stderr_of([&] {
      std::optional<Limit> limit;
      if (rank == last_rank) limit.emplace(resource, value);
      engine.emplace(MPI_COMM_WORLD);
    });
    EXPECT_EQ(printed, "");
    EXPECT_EQ(arena_count(), rank == last_rank || ranks == 2 ? 0 : last_rank);
    EXPECT_TRUE(Sum(100'000).run());
    return std::move(*engine);
  }

  const Variable report{"HNBC_REPORT", "1"};
};

TEST_F(Refusal, ARankThatCannotSizeAnArenaUsesMessagesAndTheReportSaysWhy) {
  expect_report(report_of(engine_under(RLIMIT_FSIZE, 1 << 20)), "could not share memory: File too large");
}

TEST_F(Refusal, ARankWithoutDescriptorsUsesMessages) {
  // No lower, or poll() would refuse the sockets that MPI already has.
  const int first_free = dup(STDERR_FILENO);
  close(first_free);
  expect_report(report_of(engine_under(RLIMIT_NOFILE, first_free)), "MPI messages");
}

TEST_F(Refusal, ARankThatIsNotDumpableStaysSoAndGetsTheSum) {
  if (rank == last_rank) prctl(PR_SET_DUMPABLE, 0);
  Engine engine{MPI_COMM_WORLD};
  EXPECT_EQ(prctl(PR_GET_DUMPABLE), rank == last_rank ? 0 : 1);
  prctl(PR_SET_DUMPABLE, 1);
  meet();
  expect_report(report_of(std::move(engine)), "served 3");
}

}  // namespace
}  // namespace hnbc::test
