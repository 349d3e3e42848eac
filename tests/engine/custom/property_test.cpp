// Random schedules, on the engine and in an interpreter that runs their steps one after another.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include "calls.hpp"
#include "support/engine_fixture.hpp"

namespace hnbc::test {
namespace {

/// Every buffer has this many units, and a run decides how many words make one.
constexpr std::size_t units = 24;
/// The input, the output, and two of scratch that begin as copies of the input.
constexpr int buffer_count = 4;

struct Where {
  int buffer;
  std::size_t first;
};

/// What all members of a group do.
struct Move {
  enum class Kind {
    copy,
    fold_three,
    update,
    update_in_place,
    shift,
    shift_and_fold,
    multicast,
    collective,
    round
  };

  Kind kind;
  Group group;
  std::size_t length;
  Where from;
  Where other;
  Where into;
  std::size_t turn;  ///< the root's position, or the distance of a shift
  Computes collective;
  std::size_t algorithm;  ///< 0 leaves the choice to hnbc
};

Word updated(Word before, Word from, std::size_t position) { return before * 3 + from * 4 + 2 * position; }

class RandomSchedule {
 public:
  RandomSchedule(unsigned seed, int ranks) : random_{seed}, ranks_{ranks} {
    for (std::size_t count = 1 + below(10); count > 0; --count) moves_.push_back(random_move());
  }

  void write(Builder& b) const {
    const std::size_t scale = b.output().size() / units;
    const std::array buffers{b.input(), b.output(), b.copy(b.input(), b.scratch(units * scale)),
                             b.copy(b.input(), b.scratch(units * scale))};
    for (const Move& move : moves_) {
      const std::size_t self = std::ranges::find(move.group, b.rank()) - move.group.begin();
      const auto at = [&](Where where) {
        return buffers[where.buffer].slice(where.first * scale, move.length * scale);
      };
      if (self != move.group.size()) write(b, move, self, at(move.from), at(move.other), at(move.into));
    }
    // So that scratch shows in the result.
    if (folds_scratch_) b.op({buffers[1], buffers[2], buffers[3]}, buffers[1]);
  }

  [[nodiscard]] bool has_own_messages() const {
    return std::ranges::any_of(moves_,
                               [](const Move& move) { return move.kind >= shift && move.kind <= multicast; });
  }

  /// The output of `rank`.
  [[nodiscard]] Words interpret(int rank, std::size_t scale) const {
    std::vector<std::array<Words, buffer_count>> memory(ranks_);
    for (int each = 0; each < ranks_; ++each) {
      memory[each].fill(input_of(each, units * scale));
      if (!in_place) memory[each][1] = input_of(each, units * scale, 1);
    }
    for (const Move& move : moves_) {
      const auto read = [&](Where where) {
        std::vector<Words> by_member;
        for (const int member : move.group) {
          const auto begin = memory[member][where.buffer].begin() + where.first * scale;
          by_member.emplace_back(begin, begin + move.length * scale);
        }
        return by_member;
      };
      const std::vector<Words> from = read(move.from);
      const std::vector<Words> other = read(move.other);
      const std::vector<Words> before = read(move.into);
      for (std::size_t self = 0; self < move.group.size(); ++self) {
        for (std::size_t i = 0; i < move.length * scale; ++i) {
          memory[move.group[self]][move.into.buffer][move.into.first * scale + i] =
              result_of(move, self, i, from, other[self][i], before);
        }
      }
    }
    std::array<Words, buffer_count>& own = memory[rank];
    for (std::size_t i = 0; folds_scratch_ && i < own[1].size(); ++i)
      own[1][i] = op()(op()(own[1][i], own[2][i]), own[3][i]);
    return own[1];
  }

 private:
  using enum Move::Kind;

  std::size_t below(std::size_t limit) { return random_() % limit; }
  [[nodiscard]] WordOp op() const { return commutes ? add : compose; }

  Move random_move() {
    Move move{};
    move.kind = below(3) == 0 ? collective : static_cast<Move::Kind>(below(9));
    move.group.resize(ranks_);
    std::iota(move.group.begin(), move.group.end(), 0);
    if (below(2) == 0) {
      std::shuffle(move.group.begin(), move.group.end(), random_);
      move.group.resize(1 + below(ranks_));
    }
    move.turn = below(move.group.size());
    move.collective = all_collectives[below(all_collectives.size())];
    move.algorithm = below(3) == 0 ? 0 : 1 + below(100);
    // Steps fuse only on the very same regions, so most are halves or wholes.
    const bool is_neat = below(3) != 0;
    move.length = is_neat ? units / (1 + below(2)) : below(units + 1);
    if (move.kind == collective && needs_equal_parts(move.collective))
      move.length -= move.length % move.group.size();
    const auto anywhere = [&](int first_buffer) {
      const std::size_t room = units - move.length;
      return Where{first_buffer + static_cast<int>(below(buffer_count - first_buffer)),
                   is_neat ? below(2) * room : below(room + 1)};
    };
    move.into = anywhere(1);
    for (Where* source : {&move.from, &move.other}) {
      *source = anywhere(in_place ? 1 : 0);
      // Only the two ends of a message may overlap in part.
      if (source->buffer == move.into.buffer && move.kind != shift) *source = move.into;
    }
    return move;
  }

  void write(Builder& b, const Move& move, std::size_t self, Region from, Region other, Region into) const {
    const std::size_t size = move.group.size();
    const int root = move.group[move.turn];
    const int behind = move.group[(self + size - move.turn) % size];
    if (move.kind == shift || move.kind == shift_and_fold)
      b.send(from, move.group[(self + move.turn) % size]);
    switch (move.kind) {
      case copy:
        b.copy(from, into);
        break;
      case fold_three:
        b.op({from, other, from}, into);
        break;
      case update:
        b.update<Word>(from, into, [](std::span<const Word> in, std::span<Word> out, std::size_t first) {
          for (std::size_t i = 0; i < out.size(); ++i) out[i] = updated(out[i], in[i], first + i);
        });
        break;
      case update_in_place:
        b.update<Word>(into, [](std::span<Word> items, std::size_t first) {
          for (Word& item : items) item = updated(item, 0, first++);
        });
        break;
      case shift:
        b.recv(into, behind);
        break;
      case shift_and_fold:
        b.op({other, b.recv(b.scratch(into.size()), behind)}, into);
        break;
      case multicast:
        if (b.rank() == root) return b.send(from, move.group);
        b.recv(into, root);
        break;
      case collective: {
        const std::vector<std::string> names =
            algorithms_of(move.collective, into.size() % size == 0 ? Parts::equal : Parts::unequal,
                          commutes ? Order::any : Order::by_rank);
        const bool is_all = std::ssize(move.group) == ranks_ && std::ranges::is_sorted(move.group);
        call_on_vectors(b, move.collective, from, into, root,
                        {is_all ? std::nullopt : std::optional{move.group},
                         move.algorithm == 0 ? "" : names[move.algorithm % names.size()].c_str()});
        break;
      }
      case round:
        b.next_round();
        b.await_round(1 + static_cast<int>(move.algorithm % 2));
    }
  }

  /// What item `i` of a member's `into` becomes.
  [[nodiscard]] Word result_of(const Move& move, std::size_t self, std::size_t i,
                               const std::vector<Words>& from, Word other,
                               const std::vector<Words>& before) const {
    const Word sent = from[(self + from.size() - move.turn) % from.size()][i];
    switch (move.kind) {
      // clang-format off
      case copy:            return from[self][i];
      case fold_three:      return op()(op()(from[self][i], other), from[self][i]);
      case update:          return updated(before[self][i], from[self][i], i);
      case update_in_place: return updated(before[self][i], 0, i);
      case shift:           return sent;
      case shift_and_fold:  return op()(other, sent);
      case multicast:       return self == move.turn ? before[self][i] : from[move.turn][i];
      case collective:      return collective_result_of(move, self, i, from, before);
      case round:           break;
        // clang-format on
    }
    return before[self][i];
  }

  [[nodiscard]] Word collective_result_of(const Move& move, std::size_t self, std::size_t i,
                                          const std::vector<Words>& from,
                                          const std::vector<Words>& before) const {
    const std::size_t size = from.size();
    const std::size_t shorter = from[0].size() / size;
    const std::size_t in_longer = from[0].size() % size * (shorter + 1);
    const std::size_t owner =
        i < in_longer ? i / (shorter + 1) : size - 1 - (from[0].size() - 1 - i) / shorter;
    const Word kept = before[self][i];
    const auto fold = [&](std::size_t members) {
      Word result = members == 0 ? kept : from[0][i];
      for (std::size_t member = 1; member < members; ++member) result = op()(result, from[member][i]);
      return result;
    };
    switch (move.collective) {
      // clang-format off
      case Computes::bcast:          return before[move.turn][i];
      case Computes::reduce:         return fold(self == move.turn ? size : 0);
      case Computes::allreduce:      return fold(size);
      case Computes::scan:           return fold(self + 1);
      case Computes::exscan:         return fold(self);
      case Computes::reduce_scatter: return fold(self == owner ? size : 0);
      case Computes::allgather:      return from[owner][i];
      case Computes::gather:         return self == move.turn ? from[owner][i] : kept;
      case Computes::scatter:        return self == owner ? from[move.turn][i] : kept;
      case Computes::alltoall:       return from[owner][self * shorter + i % shorter];
      case Computes::anything:       break;
        // clang-format on
    }
    return kept;
  }

  std::mt19937 random_;
  int ranks_;
  bool folds_scratch_ = below(2) == 0;
  std::vector<Move> moves_;

 public:
  const bool in_place = below(4) == 0;
  const bool commutes = below(2) == 0;
};

using RandomSchedules = EngineTest;
INSTANTIATE_TEST_SUITE_P(, RandomSchedules, testing::ValuesIn(configs()), testing::PrintToStringParamName());

TEST_P(RandomSchedules, GiveWhatTheirStepsWouldOneAfterAnother) {
  const bool has_small_chunks = GetParam().chunk_bytes == Config::least_chunk;
  const auto seeds = static_cast<int>(setting("TEST_SEEDS", 12));
  const unsigned first_seed =
      10'000 * (10 * GetParam().nodes.size() + GetParam().nodes.back() % 4 + (has_small_chunks ? 5 : 0));
  int rejected = 0;
  for (unsigned seed = first_seed; seed < first_seed + seeds; ++seed) {
    SCOPED_TRACE(testing::Message{} << "seed " << seed);
    const RandomSchedule random{seed, ranks};
    const Schedule schedule{"random", [&](Builder& b) { random.write(b); }};
    const Scenario scenario{.ranks = ranks,
                            .input = {units},
                            .output = {units},
                            .in_place = random.in_place,
                            .commutative = random.commutes};
    if (const std::optional<Error> error = error_of([&] { verify(schedule, scenario); })) {
      EXPECT_TRUE(mentions(error->what(), "deadlock"));
      EXPECT_TRUE(random.has_own_messages()) << error->what();
      ++rejected;
      continue;
    }

    const unsigned number = seed - first_seed;
    const std::size_t scale = number % 3 == 0 ? 1 : has_small_chunks ? 107 : number % 12 == 1 ? 6007 : 53;
    const Words input = input_of(rank, units * scale);
    Guarded output{input.size()};
    std::ranges::copy(random.in_place ? input : input_of(rank, input.size(), 1), output.words().begin());
    const auto run = [&](auto op) {
      (random.in_place ? irun(schedule, in_place, output.words(), op, MPI_COMM_WORLD)
                       : irun(schedule, input, output.words(), op, MPI_COMM_WORLD))
          .wait();
    };
    random.commutes ? run(std::plus{}) : run(compose);
    EXPECT_TRUE(same_words(output.words(), random.interpret(rank, scale)));
  }
  EXPECT_LT(rejected, seeds / 3);
}

}  // namespace
}  // namespace hnbc::test
