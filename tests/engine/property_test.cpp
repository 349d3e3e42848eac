// Random batches of allreduces, under every algorithm. All ranks draw the same choices from `shared`, and
// their own from `own`.

#include <sched.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <list>
#include <optional>
#include <random>

#include "support/engine_fixture.hpp"

namespace hnbc::test {
namespace {

using Random = std::mt19937_64;

constexpr std::array algorithms{"", "recursive_doubling", "ring", "circulant", "direct", "direct_shares"};

struct PredefinedOp {
  MPI_Op handle;
  WordOp plain;
};

const std::array<PredefinedOp, 5> predefined_ops{{
    {MPI_SUM, add},
    {MPI_PROD, [](Word left, Word right) { return left * right; }},
    {MPI_MIN, [](Word left, Word right) { return std::min(left, right); }},
    {MPI_MAX, [](Word left, Word right) { return std::max(left, right); }},
    {MPI_BXOR, [](Word left, Word right) { return left ^ right; }},
}};

/// Three words, so that no fragment is a whole number of elements by luck.
using Triple = std::array<Word, 3>;

struct OnTriples {
  Triple operator()(const Triple& left, const Triple& right) const {
    return {op(left[0], right[0]), op(left[1], right[1]), op(left[2], right[2])};
  }
  WordOp op;
};

/// From 0 to about `limit`, with each order of magnitude as likely as the others.
std::size_t any_size(Random& random, std::size_t limit) {
  return random() % (std::size_t{1} << random() % (std::bit_width(limit) + 1));
}

/// One buffer: some items of a datatype.
struct Operand {
  Operand(MappedType of, std::size_t count)
      : type{std::move(of)}, items{count / type.entries().size()}, data{type, items} {}

  [[nodiscard]] Buffer<void> described() { return buffer(data.base(), items, type.handle()); }
  [[nodiscard]] std::span<Triple> triples() { return {reinterpret_cast<Triple*>(data.base()), items / 3}; }
  [[nodiscard]] bool holds(const Words& words) const {
    return data.memory() == typed_words(type, items, words).memory();
  }

  MappedType type;
  std::size_t items;
  TypedBuffer data;
};

/// One allreduce with random arguments.
class Trial {
 public:
  Trial(Random& shared, Random& own, MPI_Comm comm, std::size_t limit)
      : comm_{comm},
        kind_{static_cast<Kind>(shared() % 4)},
        predefined_{predefined_ops[shared() % predefined_ops.size()]},
        salt_{static_cast<Word>(shared())},
        in_place_{shared() % 2 == 0},
        persistent_{shared() % 4 == 0},
        item_words_{has_callable() ? 3 : 1 + static_cast<int>(any_size(shared, 20))},
        count_{any_size(shared, limit / item_words_) * item_words_},
        receive_{any_type(kind_ == Kind::borrowed ? shared : own), count_},
        send_{kind_ == Kind::borrowed ? receive_.type : any_type(own), count_} {
    (in_place_ ? receive_ : send_).data.fill(std::as_bytes(std::span<const Word>{input()}));
    if (kind_ == Kind::borrowed) user_op_.emplace(receive_.type);
  }

  RequestHandle& start() {
    switch (kind_) {
      case Kind::predefined:
        return start(send_.described(), receive_.described(), predefined_.handle);
      case Kind::borrowed:
        return start(send_.described(), receive_.described(), borrowed(user_op_->handle()));
      case Kind::callable:
        return start(send_.triples(), receive_.triples(), OnTriples{compose});
      default:
        return start(send_.triples(), receive_.triples(), commutative(OnTriples{predefined_.plain}));
    }
  }

  void check() const {
    const WordOp op = kind_ == Kind::borrowed || kind_ == Kind::callable ? compose : predefined_.plain;
    EXPECT_TRUE(receive_.holds(folded(size_of(comm_), count_, salt_, op)) &&
                (in_place_ || send_.holds(input())))
        << "kind " << static_cast<int>(kind_) << ", " << count_ << " words in items of " << item_words_
        << ", in place " << in_place_ << ", " << size_of(comm_) << " ranks";
  }

 private:
  enum class Kind { predefined, borrowed, callable, commutative_callable };

  [[nodiscard]] bool has_callable() const { return kind_ >= Kind::callable; }
  [[nodiscard]] Words input() const { return input_of(rank_in(comm_), count_, salt_); }

  [[nodiscard]] MappedType any_type(Random& random) const {
    if (has_callable() || random() % 2 == 0) return MappedType{MPI_UINT32_T};
    return random_datatype(random, MPI_UINT32_T, item_words_, count_ < 1000 ? 2 : 1);
  }

  template <class Items, class Op>
  RequestHandle& start(Items send, Items receive, Op op) {
    const auto start_from = [&](auto from) -> RequestHandle& {
      if (!persistent_) return once_ = iallreduce(from, receive, op, comm_);
      repeatable_ = allreduce_init(from, receive, op, comm_);
      repeatable_.start();
      return repeatable_;
    };
    return in_place_ ? start_from(in_place) : start_from(send);
  }

  MPI_Comm comm_;
  Kind kind_;
  PredefinedOp predefined_;
  Word salt_;
  bool in_place_;
  bool persistent_;
  int item_words_;
  std::size_t count_;
  Operand receive_;
  Operand send_;
  std::optional<ComposeOp> user_op_;
  Request once_;
  PersistentRequest repeatable_;
};

/// Lets the other ranks get ahead, or advances what is pending, or neither.
void dawdle(Random& own, Engine& engine) {
  const bool polls = own() % 2 == 0;
  for (std::size_t turns = any_size(own, 32); turns != 0; --turns) {
    if (polls) engine.poll();
    sched_yield();
  }
}

class Property : public JobTest {
 protected:
  void run_batch(std::uint64_t seed, const std::string& nodes, const std::string& algorithm) {
    Random shared{seed};
    Random own{seed * 64 + rank + 1};
    constexpr std::array<std::size_t, 6> chunks{64, 64, 128, 512, 4096, Config::default_chunk};
    const Config config{nodes, chunks[shared() % chunks.size()], algorithm};
    SCOPED_TRACE(testing::Message() << "seed " << seed << ", " << config);

    Engine engine = make_engine(config);
    const int colour = static_cast<int>(own() % 3 / 2);
    const Comm part = Comm::split(colour, static_cast<int>(own() % 100));
    const std::size_t limit = std::min<std::size_t>(3 * config.long_count(), 30'000);
    std::list<Trial> trials;
    for (int trial = 0; trial < 12; ++trial)
      trials.emplace_back(shared, own, shared() % 3 == 0 ? part : MPI_COMM_WORLD, limit);

    std::vector<RequestHandle*> requests;
    for (Trial& trial : trials) {
      dawdle(own, engine);
      requests.push_back(&trial.start());
    }
    std::shuffle(requests.begin(), requests.end(), own);
    for (RequestHandle* request : requests) request->wait();
    // A rank that has finished is absent from here on, and the others must do without it.
    meet();
    for (const Trial& trial : trials) trial.check();
  }

  /// TEST_ROUNDS makes a longer search of it.
  const int rounds = static_cast<int>(setting("TEST_ROUNDS", 2));
};

TEST_F(Property, OneBatchOnMixedNodesMatchesPlainCode) { run_batch(0, "0,0,1,1", ""); }

TEST_F(Property, RandomBatchesMatchPlainCode) {
  std::uint64_t seed = ranks * 1'000'000;
  for (int round = 0; round < rounds; ++round) {
    for (const std::string& nodes : layouts()) {
      for (const char* algorithm : algorithms) run_batch(++seed, nodes, algorithm);
    }
  }
}

TEST_F(Property, FloatSumsHaveTheSameBitsOnAllRanksAndInAllRuns) {
  constexpr int count = 1500;
  const auto floats_of = [](int of_rank) {
    std::vector<float> floats;
    for (const Word word : input_of(of_rank, count))
      floats.push_back(std::ldexp(static_cast<float>(word) - 2e9F, static_cast<int>(word % 41) - 50));
    return floats;
  };
  std::vector<double> exact(count);
  std::vector<double> magnitude(count);
  for (int other = 0; other < ranks; ++other) {
    const std::vector<float> theirs = floats_of(other);
    for (int at = 0; at < count; ++at) exact[at] += theirs[at], magnitude[at] += std::abs(theirs[at]);
  }

  Random own(rank);
  const std::vector<float> input = floats_of(rank);
  for (const std::string& nodes : layouts()) {
    for (const char* algorithm : algorithms) {
      const Config config{nodes, 256, algorithm};
      Engine engine = make_engine(config);
      std::vector<float> first(count);
      iallreduce(input, first, std::plus{}, MPI_COMM_WORLD).wait();
      MPI_Bcast(first.data(), count, MPI_FLOAT, 0, MPI_COMM_WORLD);
      for (int at = 0; at < count; ++at) ASSERT_NEAR(first[at], exact[at], 1e-6 * magnitude[at]) << config;

      for (int repeat = 0; repeat < 3; ++repeat) {
        std::vector<float> again(count);
        dawdle(own, engine);
        iallreduce(input, again, std::plus{}, MPI_COMM_WORLD).wait();
        EXPECT_TRUE(again == first) << config;
      }
    }
  }
}

}  // namespace
}  // namespace hnbc::test
