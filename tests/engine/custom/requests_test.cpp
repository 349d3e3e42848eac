// Users' schedules as requests: lifetimes, types, options, errors and reports.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <memory>
#include <sstream>
#include <stdexcept>

#include "support/engine_fixture.hpp"
#include "support/heap.hpp"

namespace hnbc::test {
namespace {

void write_sum(Builder& b) {
  b.allgather(b.reduce_scatter(b.input(), b.output().part(b.rank(), b.ranks())), b.output());
}

/// Sends the input to the next rank, and has `function` update the output with what the last one sent.
template <class T, class F>
Schedule pass_on(F function) {
  return {"pass_on", [function](Builder& b) {
            b.send(b.input(), (b.rank() + 1) % b.ranks());
            b.update<T>(b.recv(b.scratch(b.output().size()), (b.rank() + b.ranks() - 1) % b.ranks()),
                        b.output(), function);
          }};
}

const auto take = [](auto from, auto into, std::size_t /*first*/) {
  std::copy(from.begin(), from.end(), into.begin());
};

/// The configurations differ in how data travels.
class Schedules : public EngineTest {
 protected:
  const int previous = (rank + last_rank) % ranks;
  const Schedule sum{"sum", write_sum};
};
INSTANTIATE_TEST_SUITE_P(, Schedules,
                         testing::Values(Config{shared_memory, Config::least_chunk}, Config{"0,1,1,0", 4096}),
                         testing::PrintToStringParamName());

TEST_P(Schedules, ARepeatedStartAllocatesAndRebuildsNothing) {
  int builds = 0;
  const Schedule counted{"counted", [&builds](Builder& b) {
                           ++builds;
                           write_sum(b);
                           b.update<Word>(b.output(),
                                          [](std::span<Word> /*items*/, std::size_t /*first*/) {});
                         }};
  Sum data{3};
  PersistentRequest persistent = run_init(counted, data.send(), data.receive(), std::plus{}, MPI_COMM_WORLD);
  // A pool may grow once, when some message first comes early. One allocation for each start shows in every
  // batch.
  std::size_t fewest = SIZE_MAX;
  for (int batch = 0; batch < 20; ++batch) {
    const std::size_t before = new_calls();
    for (int start = 0; start < 3; ++start) {
      irun(counted, data.send(), data.receive(), std::plus{}, MPI_COMM_WORLD).wait();
      persistent.start();
      persistent.wait();
    }
    fewest = std::min(fewest, new_calls() - before);
  }
  EXPECT_EQ(fewest, 0U);
  EXPECT_EQ(builds, 1);
  EXPECT_TRUE(data.right());

  Sum other{3, 1};
  persistent.start(other.send(), other.receive());
  persistent.wait();
  EXPECT_TRUE(other.right());
}

TEST_P(Schedules, WhatAScheduleCapturesLastsAsLongAsItsRequestsAndNoLonger) {
  auto state = std::make_shared<std::size_t>(0);
  const std::weak_ptr<std::size_t> watch = state;
  std::size_t seen = 0;
  Sum data{long_count};
  Request request =
      irun(pass_on<Word>([&seen, next = std::move(state)](auto from, auto into, std::size_t first) {
             EXPECT_EQ(first, *next) << "each item once, and in order";
             take(from, into, first);
             seen = *next += into.size();
           }),
           data.send(), data.receive(), MPI_COMM_WORLD);
  EXPECT_FALSE(watch.expired());
  request.wait();
  EXPECT_TRUE(watch.expired());
  EXPECT_EQ(seen, long_count);
  EXPECT_TRUE(same_words(data.receive(), input_of(previous, long_count)));
}

template <std::size_t words>
struct alignas(64) Aligned {
  std::array<Word, words> content;
};

template <class T>
void expect_whole_aligned_items(int rank, int previous) {
  std::vector<T> input(37);
  std::vector<T> output(input.size());
  for (std::size_t i = 0; i < input.size(); ++i) input[i].content.fill(100 * rank + i);
  const Schedule schedule = pass_on<T>([](std::span<const T> from, std::span<T> into, std::size_t first) {
    EXPECT_EQ(
        (reinterpret_cast<std::uintptr_t>(from.data()) | reinterpret_cast<std::uintptr_t>(into.data())) %
            alignof(T),
        0U);
    take(from, into, first);
  });
  irun(schedule, input, output, MPI_COMM_WORLD).wait();
  for (std::size_t i = 0; i < input.size(); ++i)
    EXPECT_EQ(std::ranges::count(output[i].content, 100 * previous + i), std::ssize(output[i].content));
}

TEST_P(Schedules, AnUpdateGetsWholeAlignedItemsOfAnySize) {
  expect_whole_aligned_items<Aligned<16>>(rank, previous);
  expect_whole_aligned_items<Aligned<2400>>(rank, previous);
}

TEST_P(Schedules, ItemsMayHaveGaps) {
  MPI_Datatype every_other = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_UNSIGNED, 0, 2 * sizeof(Word), &every_other);
  MPI_Type_commit(&every_other);
  constexpr std::size_t count = 5001;
  const Words input = input_of(rank, count);
  Words output(2 * count, Guarded::guard);
  const Schedule schedule{"with_gaps", [](Builder& b) {
                            write_sum(b);
                            b.update<Word>(b.output(), [](std::span<Word> items, std::size_t first) {
                              for (Word& item : items) item += first++;
                            });
                          }};
  Request request = irun(schedule, input, buffer(output.data(), count, every_other), MPI_SUM, MPI_COMM_WORLD);
  MPI_Type_free(&every_other);
  request.wait();

  const Words sums = folded(ranks, count);
  Words expected(2 * count, Guarded::guard);
  for (std::size_t i = 0; i < count; ++i) expected[2 * i] = sums[i] + i;
  EXPECT_TRUE(same_words(output, expected));
}

TEST_P(Schedules, TheUsersMessagesNeverMeetThoseOfACollective) {
  const Schedule schedule{"around", [](Builder& b) {
                            b.send(b.input(), (b.rank() + 1) % b.ranks());
                            b.allreduce(b.input(), b.output().part(0, 2));
                            b.recv(b.output().part(1, 2), (b.rank() + b.ranks() - 1) % b.ranks());
                          }};
  const Words input = input_of(rank, long_count);
  Words output(2 * long_count);
  irun(schedule, input, output, std::plus{}, MPI_COMM_WORLD).wait();
  EXPECT_TRUE(same_words(std::span{output}.first(long_count), folded(ranks, long_count)));
  EXPECT_TRUE(same_words(std::span{output}.last(long_count), input_of(previous, long_count)));
}

TEST_P(Schedules, AnAverageDividesByTheMembersOrTheOperands) {
  const Schedule schedule{"means", [](Builder& b) {
                            b.allreduce(b.input(), b.output().part(0, 3));
                            b.copy(b.input(), b.output().part(1, 3));
                            if (b.rank() < 2 && b.ranks() > 1)
                              b.allreduce(b.input(), b.output().part(1, 3), {Group{0, 1}});
                            b.op({b.input(), b.output().part(0, 3), b.input()}, b.output().part(2, 3));
                          }};
  const auto expect_means = [&]<class T>(T input) {
    std::array<T, 3> output{};
    irun(schedule, input, output, average, MPI_COMM_WORLD).wait();
    EXPECT_NEAR(output[0], 3 * last_rank, 1e-2);
    EXPECT_NEAR(output[1], rank < 2 && ranks > 1 ? 3 : 6 * rank, 1e-2);
    EXPECT_NEAR(output[2], 4 * rank + last_rank, 2e-2);
  };
  expect_means(6.0 * rank);
  expect_means(f16{6.0F * rank});
}

TEST_P(Schedules, KeysAndCallbacksWorkAsForAnyCollective) {
  std::array data{Sum{long_count, 1}, Sum{5, 2}};
  int ended = 0;
  std::vector<Request> requests;
  for (const int which : {rank % 2, 1 - rank % 2}) {
    requests.push_back(irun(sum, data[which].send(), data[which].receive(), std::plus{}, MPI_COMM_WORLD,
                            {.engine = &engine, .key = which}));
    requests.back().on_complete([&ended](const auto& error) { ended += error ? 100 : 1; });
  }
  while (ended < 2) engine.poll();
  EXPECT_EQ(ended, 2);
  EXPECT_TRUE(data[0].right());
  EXPECT_TRUE(data[1].right());
}

TEST_P(Schedules, MisuseIsRefusedBeforeAnythingIsSent) {
  Sum data{8};
  std::vector<double> doubles(8);
  const auto start = [&](const Schedule& schedule, auto&& send, auto... op) {
    return [&, op...] { irun(schedule, send, data.receive(), op..., MPI_COMM_WORLD).wait(); };
  };
  // Only one rank errs, so the check after the test shows that its calls left no trace.
  if (rank != 0) return;
  EXPECT_TRUE(fails(Fault::op,
                    "schedule \"sum\": rank 0, step 0 (reduce_scatter): it folds, but the call gives no op",
                    start(sum, data.send())));
  EXPECT_TRUE(fails(Fault::datatype, "items of one type", start(sum, doubles)));
  EXPECT_TRUE(fails(Fault::buffer, "overlaps", start(sum, data.receive(), std::plus{})));
  EXPECT_TRUE(fails(Fault::datatype, "items of 8 bytes, but the buffers' have 4",
                    start(pass_on<double>(take), data.send())));
  EXPECT_TRUE(fails(Fault::datatype, "another type", start(pass_on<float>(take), data.send())));
  EXPECT_THROW(start({"throws", [](Builder&) { throw std::domain_error{"mine"}; }}, data.send())(),
               std::domain_error);
  const Schedule scan{"scan", [](Builder& b) { b.scan(b.input(), b.output()); }};
  EXPECT_TRUE(fails(Fault::op, "not defined for a scan",
                    [&] { irun(scan, in_place, doubles, average, MPI_COMM_WORLD).wait(); }));
}

TEST_P(Schedules, AnUpdateThatThrowsFailsItsRequestOnAllWhoNeedIt) {
  const Schedule schedule{"throws", [](Builder& b) {
                            if (b.rank() == 0)
                              b.update<Word>(b.output(), [](std::span<Word>, std::size_t) {
                                throw std::domain_error{"diverged"};
                              });
                            b.bcast(b.output(), 0);
                          }};
  Words data(long_count);
  EXPECT_TRUE(fails(Fault::op, "the update in step 0 threw: diverged",
                    [&] { irun(schedule, in_place, data, MPI_COMM_WORLD).wait(); }));
  settle();
}

TEST_P(Schedules, RanksThatDisagreeFailAndOverrunNothing) {
  if (ranks == 1) GTEST_SKIP();
  const auto expect_mismatch = [this](const Schedule& schedule, std::size_t count) {
    Sum data{count};
    EXPECT_TRUE(
        fails(Fault::mismatch, "the ranks disagree on a schedule's name, steps, items or op: schedule \"",
              [&] { irun(schedule, data.send(), data.receive(), std::plus{}, MPI_COMM_WORLD).wait(); }));
    settle();
  };
  // Every rank needs every other's data, so none can succeed.
  const auto exchange = [](Builder& b) {
    for (int other = 0; other < b.ranks(); ++other) b.send(b.input(), other);
    for (int other = 0; other < b.ranks(); ++other) b.recv(b.output(), other);
  };
  for (const std::size_t count : {std::size_t{0}, std::size_t{11}, long_count})
    expect_mismatch({"exchange", exchange}, rank == 0 ? count : 10);
  expect_mismatch({rank == 0 ? "one" : "another", exchange}, 10);
  // These two have messages of the same lengths between the same ranks.
  const auto unlike_calls = [](Builder& b) {
    const Region mine = b.output().part(b.rank(), b.ranks());
    b.rank() == 0 ? b.allgather(mine, b.output(), {.algorithm = "direct"})
                  : b.reduce_scatter(b.input(), mine, {.algorithm = "direct"});
  };
  expect_mismatch({"calls", unlike_calls}, 3 * ranks);
}

// Only rank 0 sees the report and names its algorithm, so the ranks disagree unless the others choose that
// too.
TEST(ScheduleChoice, IsThatOfAPlainCallOn16BitFloats) {
  std::vector<bf16> data(32 << 10);
  std::istringstream report{stderr_of([&] {
    const Variable reporting{"HNBC_REPORT", "1"};
    const Engine engine = make_engine();
    iallreduce(in_place, data, std::plus{}, MPI_COMM_WORLD).wait();
  })};
  std::string algorithm;
  for (std::string word; algorithm.empty() && report >> word;) {
    if (word == "allreduce") report >> algorithm;
  }
  EXPECT_EQ(algorithm.empty(), rank_in(MPI_COMM_WORLD) != 0);

  const Engine engine = make_engine();
  const Schedule sum{"sum",
                     [&](Builder& b) { b.allreduce(b.input(), b.output(), {.algorithm = algorithm}); }};
  EXPECT_NO_THROW(irun(sum, in_place, data, std::plus{}, MPI_COMM_WORLD).wait());
}

TEST(ScheduleReport, HasARowForEachName) {
  const Variable report{"HNBC_REPORT", "1"};
  const std::string text = stderr_of([] {
    const Engine engine = make_engine();
    Sum data{8};
    for (const char* name : {"first", "second", "first"})
      irun({name, write_sum}, data.send(), data.receive(), std::plus{}, MPI_COMM_WORLD).wait();
  });
  if (rank_in(MPI_COMM_WORLD) != 0) return;
  std::string squeezed;
  std::ranges::unique_copy(text, std::back_inserter(squeezed),
                           [](char a, char b) { return a == ' ' && b == ' '; });
  EXPECT_TRUE(mentions(squeezed, "served 3 collectives"));
  EXPECT_TRUE(mentions(squeezed, "schedule first 2 64 "));
  EXPECT_TRUE(mentions(squeezed, "schedule second 1 32 "));
}

}  // namespace
}  // namespace hnbc::test
