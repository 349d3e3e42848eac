#include <gtest/gtest.h>

#include <limits>
#include <random>
#include <string>

#include "fixtures.hpp"

namespace hnbc::detail {
namespace {

constexpr std::uint32_t blocks = 3;

/// Whether data may move to other block numbers.
enum class Shifts : bool { no, yes };

/// Writes random steps for all ranks at once, so that messages match and build order cannot deadlock.
/// Beside them it works out, in plain strings, what each block must hold.
class RandomProgram {
 public:
  RandomProgram(std::uint32_t seed, Shifts shifts) : random_{seed}, shifts_{shifts}, ranks_(2 + below(3)) {
    for (std::uint32_t r = 0; r < ranks_.size(); ++r) {
      Process& rank = ranks_[r];
      rank.buffers = {in(0, blocks), out(0, blocks), rank.builder.scratch_like(in(0, blocks)),
                      rank.builder.scratch_like(out(0, blocks))};
      rank.values.assign(rank.buffers.size(), std::vector<std::string>(blocks));
      for (std::uint32_t block = 0; block < blocks; ++block)
        rank.values[0][block] = name_of({Rank{r}, block});
    }
    for (std::uint32_t steps = 1 + below(24); steps > 0; --steps) {
      const std::uint32_t count = 1 + below(blocks);
      if (below(3) == 0) focus_ = {below(blocks - count + 1), count};
      below(2) == 0 ? add_message() : add_op();
    }
    for (Process& rank : ranks_) schedules_.push_back(std::move(rank.builder).finish());
  }

  static std::string name_of(const Origin& origin) {
    return {static_cast<char>('a' + index(origin.rank)), static_cast<char>('0' + origin.piece)};
  }

  const std::vector<Schedule>& schedules() const { return schedules_; }
  const std::string& output(std::size_t rank, std::size_t block) const {
    return ranks_[rank].values[1][block];
  }

 private:
  using Values = std::vector<std::string>;

  struct Process {
    Builder builder;
    std::vector<Region> buffers;
    std::vector<Values> values;  ///< by buffer and block; empty while unwritten
    Region latest = in();        ///< the last region written, favoured so that there is much to fuse

    std::span<std::string> at(Region region) {
      return std::span{values[index(region.buffer)]}.subspan(region.first, region.count);
    }
    void write(Region region, const Values& result) {
      std::copy(result.begin(), result.end(), at(region).begin());
      latest = region;
    }
  };

  std::uint32_t below(std::size_t limit) { return random_() % limit; }

  Region part_of(Region buffer) {
    const bool shift = shifts_ == Shifts::yes && below(3) == 0;
    return buffer.slice({shift ? below(blocks - focus_.count + 1) : focus_.first, focus_.count});
  }

  Region writable(Process& rank) { return part_of(rank.buffers[1 + below(rank.buffers.size() - 1)]); }

  Region readable(Process& rank) {
    for (;;) {
      const Region region =
          part_of(rank.buffers[below(2) == 0 ? index(rank.latest.buffer) : below(rank.buffers.size())]);
      const auto values = rank.at(region);
      if (std::find(values.begin(), values.end(), "") == values.end()) return region;
    }
  }

  void add_message() {
    const std::uint32_t from = below(ranks_.size());
    std::vector<Rank> members;
    for (std::uint32_t r = 0; r < ranks_.size(); ++r) {
      if (r == from || below(3) != 0) members.push_back(Rank{r});
    }
    const Region data = readable(ranks_[from]);
    const auto values = ranks_[from].at(data);
    ranks_[from].builder.send(data, Group{members, Rank{from}});
    for (const Rank to : members) {
      if (to == Rank{from}) continue;
      Process& receiver = ranks_[index(to)];
      receiver.write(receiver.builder.recv(writable(receiver), Rank{from}), {values.begin(), values.end()});
    }
  }

  void add_op() {
    Process& rank = ranks_[below(ranks_.size())];
    const Region into = writable(rank);
    std::vector<Region> operands(1 + below(3));
    Values result(into.count);
    for (Region& operand : operands) {
      do operand = readable(rank);
      while (operand.overlaps(into) && operand != into);
      for (std::uint32_t i = 0; i < into.count; ++i) result[i] += rank.at(operand)[i];
    }
    rank.write(rank.builder.op(operands, into), result);
  }

  std::mt19937 random_;
  Shifts shifts_;
  std::vector<Process> ranks_;
  Blocks focus_{0, blocks};
  std::vector<Schedule> schedules_;
};

/// Runs the program, expects its outputs to be as it says, and returns how many tasks it took.
std::size_t expect_right_values(const RandomProgram& program, Fusion fusion, const Model& model) {
  std::vector<Plan> plans;
  std::size_t tasks = 0;
  for (const Schedule& schedule : program.schedules())
    tasks += plans.emplace_back(lower(schedule, fusion)).tasks.size();

  const SideShape equal_blocks{Spacing::regular, std::vector<Length>(blocks)};
  const std::vector<Buffers> buffers(plans.size(),
                                     {equal_blocks, equal_blocks, in(0, blocks), out(0, blocks)});
  const Outcome outcome = evaluate(plans, buffers, model);
  for (std::size_t rank = 0; rank < plans.size(); ++rank) {
    for (std::size_t cell = 0; cell < outcome.results[rank].size(); ++cell) {
      std::string value;
      if (const std::optional<Term> term = outcome.results[rank][cell].value) {
        for (const Origin& origin : outcome.terms.inputs_of(*term, std::numeric_limits<std::size_t>::max())) {
          EXPECT_EQ(origin.cell, cell % model.cells_per_piece);
          value += RandomProgram::name_of(origin);
        }
      }
      EXPECT_EQ(value, program.output(rank, cell / model.cells_per_piece))
          << "rank " << rank << ", cell " << cell;
    }
  }
  return tasks;
}

void expect_fusion_keeps_values(Shifts shifts, const Model& model) {
  std::size_t steps = 0;
  std::size_t tasks = 0;
  for (std::uint32_t seed = 0; seed < 3000 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const RandomProgram program{seed, shifts};
    EXPECT_NO_THROW(steps += expect_right_values(program, Fusion::off, model));
    EXPECT_NO_THROW(tasks += expect_right_values(program, Fusion::on, model));
  }
  EXPECT_LT(tasks, steps * 9 / 10) << "the programs hardly exercise fusion";
}

TEST(FusionProperty, KeepsValuesAndNeedsOneSlotIfBlocksKeepTheirNumbers) {
  expect_fusion_keeps_values(Shifts::no, {.cells_per_piece = 3});
}

TEST(FusionProperty, KeepsValuesWhenDataMovesBetweenBlocks) {
  constexpr std::uint32_t whole_message = 2 * blocks;
  expect_fusion_keeps_values(Shifts::yes, {.slots = whole_message});
}

}  // namespace
}  // namespace hnbc::detail
