// 16-bit floats, averages and reproducible results, through whole collectives.

#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <numeric>
#include <span>
#include <vector>

#include "dice.hpp"
#include "support/engine_fixture.hpp"
#include "venue.hpp"

namespace hnbc::test {
namespace {

using detail::Collective;

constexpr Collective folds[] = {Collective::allreduce, Collective::reduce, Collective::reduce_scatter_block,
                                Collective::reduce_scatter};

/// One collective on a vector of `count` items. An item's input depends on its member and position alone.
template <class T>
struct Reducing {
  const Venue& venue;
  Collective collective;
  std::size_t count;
  T (*input)(int member, std::size_t position);
  int root = 0;
  bool in_place = false;
  Options options{};

  /// Whether each item of the result has the bits of `expected(operands)`.
  testing::AssertionResult gives(auto op, auto expected) const {
    const std::vector<int> group = venue.group_of(venue.self);
    std::vector<int> sources = venue.peers_of(venue.self);
    const bool scatters =
        collective == Collective::reduce_scatter || collective == Collective::reduce_scatter_block;
    // Both groups of an intercommunicator must be able to cut it equally.
    const std::size_t length =
        scatters ? (count / group.size() / sources.size() + 1) * group.size() * sources.size() : count;
    std::vector<std::size_t> counts(group.size(), length / group.size());
    if (collective == Collective::reduce_scatter) counts.back() += std::exchange(counts.front(), 0);
    const auto position = static_cast<std::size_t>(venue.rank_of(venue.self));

    std::vector<T> send(length);
    for (std::size_t i = 0; i < length; ++i) send[i] = input(venue.self, i);
    const bool has_result = collective != Collective::reduce || venue.self == root;
    const bool overwrites = in_place && has_result && !venue.is_inter();
    const std::size_t wanted = scatters ? counts[position] : length;
    std::vector<T> receive = overwrites ? send : std::vector<T>(wanted);
    detail::Call call = detail::call_of({collective, venue.comm(), options}, send, receive, op);
    const detail::Tables tables{detail::Integers{counts}};
    if (collective == Collective::reduce) call.root = venue.root_argument(root);
    if (overwrites) call.send = {.address = MPI_IN_PLACE};
    if (collective == Collective::reduce_scatter) call.send.tables = &tables;
    Request{call}.wait();

    if (collective == Collective::scan) sources.resize(position + 1);
    if (collective == Collective::exscan) sources.resize(position);
    const std::size_t first = scatters ? std::reduce(counts.begin(), counts.begin() + position) : 0;
    for (std::size_t i = 0; i < wanted && has_result && !sources.empty(); ++i) {
      std::vector<T> operands;
      operands.reserve(sources.size());
      for (const int member : sources) operands.push_back(input(member, first + i));
      const T right = expected(operands);
      if (std::ranges::equal(std::as_bytes(std::span{&right, 1}), std::as_bytes(std::span{&receive[i], 1})))
        continue;
      return testing::AssertionFailure()
             << name_of(collective) << " of " << length << (overwrites ? " in place" : "") << ": item " << i
             << " is " << receive[i] << ", not " << right;
    }
    return testing::AssertionSuccess();
  }
};

template <class T>
using Wide = std::conditional_t<sizeof(T) == 2, float, T>;

/// Numbers of mixed sign and size, whose sums round.
template <class T>
T rough(int member, std::size_t position) {
  const std::uint64_t hash = (position * 64 + static_cast<std::uint64_t>(member) + 1) * 0x9e3779b97f4a7c15;
  const std::uint64_t mixed = (hash ^ hash >> 29) * 0xd1342543de82ef95;
  return static_cast<T>(static_cast<double>(static_cast<std::int64_t>(mixed)) * 0x1p-63 *
                        (1 << (hash >> 61)) / 3);
}

/// Numbers whose sums are exact in any order, in any of the types.
template <class T>
T small(int member, std::size_t position) {
  const auto value = static_cast<float>((position + 1) * static_cast<std::size_t>(member + 3) % 13) - 4;
  if constexpr (std::same_as<T, std::complex<double>>) return {value, 1 - value};
  return static_cast<T>(value);
}

template <class T>
T total(const std::vector<T>& operands) {
  return static_cast<T>(std::accumulate(operands.begin() + 1, operands.end(), Wide<T>{operands.front()}));
}

template <class T>
T mean(const std::vector<T>& operands) {
  return static_cast<T>(Wide<T>{total(operands)} / static_cast<Wide<T>>(static_cast<float>(operands.size())));
}

/// The sum as the manual groups it.
template <class T>
T fixed_total(std::vector<T> results) {
  while (results.size() > 1) {
    std::vector<T> runs((results.size() + 7) / 8);
    const auto start = [&](std::size_t run) { return results.begin() + run * results.size() / runs.size(); };
    for (std::size_t run = 0; run < runs.size(); ++run) runs[run] = total<T>({start(run), start(run + 1)});
    results = runs;
  }
  return results.front();
}

class Arithmetic : public JobTest {
 protected:
  /// Runs `step(venue)` on all ranks as one group and as two, under each of `configs`.
  static void in_each(const std::vector<Config>& configs, const std::function<void(const Venue&)>& step) {
    const Venue world = Venue::world();
    std::vector venues{world};
    if (world.size > 1) venues.push_back(world.in_two_groups(1 + world.size / 8));
    if (world.size > 9) venues.back() = world.in_two_groups(9);
    for (const Config& config : configs) {
      SCOPED_TRACE(testing::Message{} << config);
      const Engine engine = make_engine(config);
      for (const Venue& venue : venues) step(venue);
    }
  }

  /// Each algorithm's name, with the layouts and the sizes of chunk in turn.
  static std::vector<Config> every_algorithm() {
    const std::vector<std::string> nodes = layouts();
    std::vector<Config> all;
    for (const std::string& name : algorithm_names()) {
      const bool is_flat = !name.starts_with("nodes_") && !name.starts_with("rails_");
      all.push_back({is_flat ? nodes[all.size() % nodes.size()] : nodes.back(),
                     all.size() % 2 == 0 ? Config::least_chunk : Config::default_chunk, name});
    }
    return all;
  }

  int next_root() { return turn_++ % ranks; }
  /// Not in step with the four collectives.
  bool next_in_place() { return turn_++ % 3 == 0; }

 private:
  int turn_ = 0;
};

TEST_F(Arithmetic, AnAverageDividesOnceUnderEveryAlgorithm) {
  in_each(every_algorithm(), [&](const Venue& venue) {
    for (const Collective collective : folds) {
      const auto check = [&]<class T>(T /*type*/) {
        const Reducing<T> run{venue, collective, 101, small<T>, next_root(), next_in_place()};
        EXPECT_TRUE(run.gives(average, mean<T>));
      };
      check(float{}), check(bf16{}), check(std::complex<double>{});
    }
  });
}

TEST_F(Arithmetic, AnAverageOfF16NeitherOverflowsNorLosesSmallNumbers) {
  const auto extremes = [](int /*member*/, std::size_t position) {
    return f16{std::array{61440.0F, -49152.0F, 0x1p-21F}[position % 3]};
  };
  const std::vector<Config> configs{{shared_memory}, {layouts().back(), Config::least_chunk, "ring"}};
  in_each(configs, [&](const Venue& venue) {
    for (const Collective collective : folds) {
      for (const std::size_t count : {3, 5000}) {
        const Reducing<f16> run{venue, collective, count, extremes, next_root(), next_in_place()};
        EXPECT_TRUE(run.gives(average, [](const std::vector<f16>& operands) { return operands.front(); }));
      }
    }
  });
}

TEST_F(Arithmetic, HalvesWorkInEveryReduction) {
  in_each(small_configs(), [&](const Venue& venue) {
    std::vector<Collective> collectives{std::begin(folds), std::end(folds)};
    if (!venue.is_inter()) collectives.insert(collectives.end(), {Collective::scan, Collective::exscan});
    for (const Collective collective : collectives) {
      const Reducing<f16> sums{venue, collective, 333, small<f16>, next_root(), next_in_place()};
      EXPECT_TRUE(sums.gives(std::plus{}, total<f16>));
      const Reducing<bf16> maxima{venue, collective, 333, rough<bf16>, next_root(), next_in_place()};
      EXPECT_TRUE(maxima.gives(max, [](const std::vector<bf16>& all) { return std::ranges::max(all); }));
    }
  });
}

TEST_F(Arithmetic, HalvesAreValuesLikeAnyOther) {
  const Engine engine = make_engine();
  std::vector<bf16> all(ranks);
  const bf16 mine{rank};
  iallgather(mine, all, MPI_COMM_WORLD).wait();
  EXPECT_EQ(all.back(), last_rank);
  EXPECT_EQ(iallreduce(f16{rank}, average, MPI_COMM_WORLD).get(), last_rank / 2.0);
  EXPECT_EQ(iallreduce(f16{-2}, std::multiplies{}, MPI_COMM_WORLD).get(), std::pow(-2, ranks));
  EXPECT_EQ(iallreduce(
                mine, [](float, float right) { return right; }, MPI_COMM_WORLD)
                .get(),
            last_rank);
  EXPECT_TRUE(std::isnan(iallreduce(rank == last_rank ? bf16{NAN} : mine, min, MPI_COMM_WORLD).get()));
#ifdef MPIX_C_FLOAT16
  f16 one{1};
  iallreduce(in_place, buffer(&one, 1, MPIX_C_FLOAT16), MPI_SUM, MPI_COMM_WORLD).wait();
  EXPECT_EQ(one, ranks);
#endif
}

TEST_F(Arithmetic, APersistentAverageLeavesTheGapsOfADatatypeAlone) {
  const Engine engine = make_engine();
  MPI_Datatype every_other = MPI_DATATYPE_NULL;
  MPI_Type_vector(3000, 1, 2, MPI_DOUBLE, &every_other);
  MPI_Type_commit(&every_other);
  std::vector<double> items(6000);
  PersistentRequest request =
      allreduce_init(in_place, buffer(items.data(), 1, every_other), average, MPI_COMM_WORLD);
  MPI_Type_free(&every_other);
  for (const int start : {1, 2}) {
    std::ranges::fill(items, start + 2 * rank);
    request.start();
    request.wait();
    for (std::size_t i = 0; i < items.size(); ++i)
      ASSERT_EQ(items[i], start + (i % 2 == 0 ? last_rank : 2 * rank));
  }
}

TEST_F(Arithmetic, AnAverageIsRefusedWhereItHasNoMeaning) {
  const Engine engine = make_engine();
  double real = 1;
  EXPECT_TRUE(fails(Fault::op, "hnbc::average is not defined on int32_t",
                    [] { std::ignore = iallreduce(1, average, MPI_COMM_WORLD); }));
  EXPECT_TRUE(fails(Fault::op, "divide", [&] { iscan(in_place, real, average, MPI_COMM_WORLD).wait(); }));
  EXPECT_TRUE(fails(Fault::op, "divide", [&] { iexscan(in_place, real, average, MPI_COMM_WORLD).wait(); }));
  EXPECT_TRUE(fails(Fault::op, "not defined on f16",
                    [] { std::ignore = iallreduce(f16{}, std::bit_or{}, MPI_COMM_WORLD); }));
  EXPECT_EQ(iallreduce(real, average, MPI_COMM_WORLD).get(), 1);
}

/// Layouts, sizes of chunk, and algorithms that are forced in vain or with success.
std::vector<Config> assorted_configs() {
  std::vector<Config> all{{shared_memory}};
  const std::vector<std::string> nodes = layouts();
  for (const char* name : {"ring", "fixed_tree", "fixed_shares", "nodes_doubling"})
    all.push_back({nodes[all.size() % nodes.size()], std::size_t{64} << 2 * all.size(), name});
  return all;
}

TEST_F(Arithmetic, ReproducibleSumsAreTheDocumentedTreeAtAnyLengthAndUnderAnySettings) {
  in_each(assorted_configs(), [&](const Venue& venue) {
    for (const Collective collective : folds) {
      for (const std::size_t count : {1, 4500}) {
        const auto check = [&]<class T>(T /*type*/) {
          const Reducing<T> run{
              venue, collective, count, rough<T>, next_root(), next_in_place(), {.reproducible = true}};
          EXPECT_TRUE(run.gives(std::plus{}, fixed_total<T>));
        };
        check(float{}), check(f16{}), check(bf16{});
      }
    }
  });
}

TEST_F(Arithmetic, ReproducibleScansGiveEachItemTheBitsThatItGetsAlone) {
  std::vector<float> alone[2];
  in_each(assorted_configs(), [&](const Venue& venue) {
    if (venue.is_inter()) return;
    for (const bool inclusive : {false, true}) {
      const auto scan = [&](std::size_t first, std::size_t count) {
        std::vector<float> items(count);
        for (std::size_t i = 0; i < count; ++i) items[i] = rough<float>(rank, (first + i) % 20);
        const Options options{.reproducible = true};
        (inclusive ? iscan(in_place, items, std::plus{}, venue.comm(), options)
                   : iexscan(in_place, items, std::plus{}, venue.comm(), options))
            .wait();
        return items;
      };
      std::vector<float>& expected = alone[inclusive ? 1 : 0];
      while (expected.size() < 20) expected.push_back(scan(expected.size(), 1).front());
      const std::vector<float> items = scan(0, 40'000);
      for (std::size_t i = 0; i < items.size(); ++i) ASSERT_EQ(items[i], expected[i % 20]) << i;
    }
  });
}

TEST_F(Arithmetic, TheSettingMakesEveryCallReproducibleAndMustBeAgreed) {
  if (ranks > 1) {
    const Variable on_one{"HNBC_REPRODUCIBLE", rank == 0 ? "0" : "1"};
    EXPECT_TRUE(fails(Fault::setting, "HNBC_REPRODUCIBLE", [] { std::ignore = make_engine(); }));
  }
  const Variable on_all{"HNBC_REPRODUCIBLE", rank == 0 ? " Yes" : "1"};
  in_each({{mpi_messages, Config::default_chunk, "ring"}}, [&](const Venue& venue) {
    const Reducing<float> run{venue, Collective::allreduce, 500, rough<float>};
    EXPECT_TRUE(run.gives(std::plus{}, fixed_total<float>));
    EXPECT_TRUE(run.gives(commutative([](float a, float b) { return a + b; }), fixed_total<float>));
    EXPECT_TRUE(run.gives(average, [](const std::vector<float>& all) {
      return fixed_total(all) / static_cast<float>(all.size());
    }));
  });
}

TEST_F(Arithmetic, AReproducibleCallDoesNotGetThePlanOfAnotherOfItsShape) {
  in_each({{shared_memory, Config::default_chunk, "ring"}}, [&](const Venue& venue) {
    Reducing<float> run{venue, Collective::allreduce, 500, small<float>};
    EXPECT_TRUE(run.gives(std::plus{}, total<float>));
    run.input = rough<float>;
    run.options.reproducible = true;
    EXPECT_TRUE(run.gives(std::plus{}, fixed_total<float>));
  });
}

}  // namespace
}  // namespace hnbc::test
