// HNBC_TRACE. Every rank reads the file and checks all of it.

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "clock.hpp"
#include "support/engine_fixture.hpp"

namespace hnbc::test {
namespace {

using Json = nlohmann::json;

class Trace : public JobTest {
 protected:
  ~Trace() override {
    meet();
    if (rank == 0) std::filesystem::remove_all(folder);
  }

  /// The events of one phase, once all ranks have come here.
  [[nodiscard]] std::vector<Json> events(const char* phase) const {
    meet();
    std::vector<Json> found;
    for (const Json& event : Json::parse(std::ifstream{file})) {
      if (event["ph"] == phase) found.push_back(event);
    }
    meet();
    return found;
  }

  const std::string folder = shared_folder();
  const std::string file = folder + "/My Trace.json";
  const Variable trace{"HNBC_TRACE", file};

 private:
  static std::string shared_folder() {
    std::string name = std::filesystem::temp_directory_path() / "hnbc-trace-XXXXXX";
    if (rank_in(MPI_COMM_WORLD) == 0) name = mkdtemp(name.data());
    MPI_Bcast(name.data(), std::ssize(name), MPI_CHAR, 0, MPI_COMM_WORLD);
    return name;
  }
};

TEST_F(Trace, HasEachRequestAndAnArrowForEachMessageWhateverTheClocksSay) {
  // As if each rank's host had been started at another time.
  let_pass(std::chrono::seconds{1000 * rank});
  {
    const Engine engine = make_engine({mpi_messages, 256, "direct"});
    const Comm comm = Comm::dup();
    EXPECT_TRUE(Sum(1000, 0, comm).run());
    EXPECT_TRUE(Sum(1).run());
    EXPECT_TRUE(Sum(1, 0, MPI_COMM_SELF).run());
  }
  const std::vector<Json> starts = events("b");
  ASSERT_EQ(starts.size(), 3 * ranks);
  EXPECT_EQ(events("e").size(), starts.size());
  EXPECT_EQ(starts[1]["name"], "allreduce");
  EXPECT_EQ(starts[1]["args"], (Json{{"communicator", "MPI_COMM_WORLD"},
                                     {"call", "collective 1"},
                                     {"bytes", 4},
                                     {"algorithm", "direct"}}));

  // Viewers want the slices of a thread apart or nested, and each end of an arrow inside one.
  std::map<Json, double> busy_until;
  std::set<std::pair<Json, Json>> slices;
  for (const Json& slice : events("X")) {
    EXPECT_GE(slice["ts"].get<double>() + 0.001, busy_until[slice["tid"]]);
    busy_until[slice["tid"]] = slice["ts"].get<double>() + slice["dur"].get<double>();
    slices.emplace(slice["tid"], slice["ts"]);
  }
  EXPECT_EQ(busy_until.size(), ranks);
  std::map<Json, Json> sent;
  for (const Json& tail : events("s")) EXPECT_TRUE(sent.emplace(tail["id"], tail).second);
  EXPECT_EQ(sent.size(), 2 * ranks * last_rank);
  const std::vector<Json> heads = events("f");
  EXPECT_EQ(heads.size(), sent.size());
  for (const Json& head : heads) {
    const Json& tail = sent.at(head["id"]);
    EXPECT_TRUE(slices.contains({head["tid"], head["ts"]}) && slices.contains({tail["tid"], tail["ts"]}));
    EXPECT_NE(head["pid"], tail["pid"]);
    // Far longer than a test may run, and shorter than the clocks are apart.
    EXPECT_LT(std::abs(head["ts"].get<double>() - tail["ts"].get<double>()), 500e6);
  }
}

TEST_F(Trace, ReplacesAnEarlierRunsFileAndKeepsThatOfEveryEngineOfThisOne) {
  if (rank == 0) std::ofstream{file} << std::string(100'000, 'x');
  meet();
  // Each rank closes while the later ones have yet to, or have yet to make theirs.
  std::optional<Engine> whole = make_engine();
  EXPECT_TRUE(Sum{1}.run());
  for (int turn = 0; turn < ranks; ++turn, meet()) {
    if (turn != rank) continue;
    whole.reset();
    const Engine own{MPI_COMM_SELF};
    EXPECT_TRUE(Sum(1, 0, MPI_COMM_SELF).run());
  }
  EXPECT_EQ(events("b").size(), 2 * ranks);
}

TEST_F(Trace, KeepsTheLatestEventsAndCountsTheOthers) {
  const Variable limit{"HNBC_TRACE_EVENTS", "20"};
  {
    const Engine engine = make_engine();
    for (int call = 0; call < 100; ++call) EXPECT_TRUE(Sum(1, 0, MPI_COMM_SELF).run());
  }
  // Each has one step.
  EXPECT_EQ(events("X").size(), 10 * ranks);
  EXPECT_EQ(events("b").back()["args"]["call"], "collective 100");
  const std::vector<Json> drops = events("i");
  ASSERT_EQ(drops.size(), ranks);
  EXPECT_EQ(drops[0]["args"]["events"], 180);
}

TEST_F(Trace, ACommunicatorsNameStaysText) {
  {
    const Engine engine = make_engine();
    const Comm comm = Comm::dup();
    ibarrier(comm).wait();
    MPI_Comm_set_name(comm, "\"},\n]<b>\\\xff\xc3\xa9");
    ibarrier(comm).wait();
  }
  EXPECT_EQ(events("b").at(1)["args"]["communicator"], "\"},\n]<b>\\\xef\xbf\xbd\xc3\xa9");
}

TEST_F(Trace, NamesAUsersScheduleEvenIfThatIsGone) {
  {
    const Engine engine = make_engine();
    const int from = rank;
    int into = -1;
    irun(Schedule{"my \"copy\"", [](Builder& b) { b.copy(b.input(), b.output()); }}, from, into,
         MPI_COMM_SELF)
        .wait();
    ibarrier(MPI_COMM_SELF).wait();
  }
  const std::vector<Json> starts = events("b");
  EXPECT_EQ(starts.at(0)["name"], "my \"copy\"");
  EXPECT_EQ(starts.at(1)["name"], "barrier");
  EXPECT_EQ(events("X").at(0)["args"]["collective"], "my \"copy\"");
}

TEST_F(Trace, IsWrittenAtAStallAndAtAFailureSinceTheJobMayEndThere) {
  if (ranks == 1) GTEST_SKIP() << "needs a peer";
  const Variable timeout{"HNBC_TIMEOUT", "10000"};
  Engine engine = make_engine();
  Request request = rank == 0 ? ibarrier(MPI_COMM_WORLD) : Request{};
  const auto poll_until = [&](const auto& done) {
    while (rank == 0 && !done(stderr_of([&] { engine.poll(); }))) let_pass(std::chrono::seconds{1000});
  };
  poll_until([](const std::string& printed) { return !printed.empty(); });
  EXPECT_EQ(events("b").size(), 1);
  EXPECT_EQ(events("e").size(), 0);
  poll_until([&](const std::string& /*printed*/) { return error_of([&] { std::ignore = request.test(); }); });
  EXPECT_EQ(events("b").size(), 1);
  EXPECT_TRUE(mentions(events("e").at(0)["args"]["error"].get<std::string>(), "timed out"));
  std::ignore = stderr_of([&] { const Engine gone = std::move(engine); });
}

TEST_F(Trace, AFileThatCannotBeWrittenIsRefusedOnAllRanks) {
  const std::string pipe = folder + "/pipe";
  mkfifo(pipe.c_str(), 0600);
  for (const auto& [path, cause] :
       {std::pair{folder + "/no/such", "No such file"}, {folder, "Is a directory"}, {pipe, "regular file"}}) {
    const Variable elsewhere{"HNBC_TRACE", path};
    EXPECT_TRUE(fails(Fault::setting, cause, [] { const Engine engine{MPI_COMM_WORLD}; }));
  }
}

TEST_F(Trace, AFullDiskIsReportedAndLeavesAWholeFile) {
  std::optional<Engine> engine = make_engine();
  for (int call = 0; call < 100; ++call) EXPECT_TRUE(Sum{1}.run());
  const std::string printed = stderr_of([&] {
    rlimit before{};
    getrlimit(RLIMIT_FSIZE, &before);
    const rlimit little{4096, before.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &little);
    engine.reset();
    setrlimit(RLIMIT_FSIZE, &before);
    std::signal(SIGXFSZ, handler);
  });
  EXPECT_TRUE(mentions(printed, "cannot be written: File too large; the trace of rank"));
  EXPECT_EQ(events("M").size(), 1);
}

}  // namespace
}  // namespace hnbc::test
