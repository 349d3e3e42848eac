// One rank's part in a scenario: its buffers, its call, and the check against the model.

#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <optional>
#include <random>
#include <vector>

#include "launch.hpp"
#include "model.hpp"
#include "storage.hpp"
#include "venue.hpp"

namespace hnbc::test {

/// Every argument that MPI ignores on this rank is junk, and all tables are overwritten after the call.
class Trial {
 public:
  Trial(const Scenario& scenario, Venue venue);
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

  /// What the call is made with.
  [[nodiscard]] Arguments arguments();

  /// Writes new input. Each start does that itself.
  void fill();
  /// Makes a persistent request. Otherwise the first start() does.
  void init();
  /// Starts it on new input.
  void start();
  /// Starts a persistent request on new memory, while the old must stay untouched.
  void start_elsewhere();
  [[nodiscard]] RequestHandle& request();

  /// Waits, and answers whether both buffers are right. They are overwritten at once, as a user may.
  [[nodiscard]] testing::AssertionResult finish();
  [[nodiscard]] testing::AssertionResult run() { return start(), finish(); }

  /// Overwrites the blocks of both buffers, but not their guards.
  void wipe();
  /// Whether nothing has written to any memory since that or finish(), or to a guard before.
  [[nodiscard]] testing::AssertionResult untouched() const;

  [[nodiscard]] bool hears_from(int member) const;

 private:
  [[nodiscard]] MappedType next_type();
  [[nodiscard]] Storage make_storage(const std::vector<std::size_t>& lengths, Cut cut);
  [[nodiscard]] bool may_be_in_place() const;
  [[nodiscard]] bool input_is_in_receive_buffer() const { return sent_ && !send_; }
  [[nodiscard]] Words initial_receive_memory() const;
  [[nodiscard]] testing::AssertionResult check_send(const Words& memory) const;
  [[nodiscard]] testing::AssertionResult check_receive(Words memory) const;
  [[nodiscard]] testing::AssertionResult in_context(testing::AssertionResult result, const char* where) const;

  const Scenario scenario_;
  const Venue venue_;
  const Rule& rule_ = rule_of(scenario_.collective);
  const Model model_{scenario_, venue_};
  const std::optional<std::vector<std::size_t>> sent_ = model_.sent_by(venue_.self);
  const std::optional<std::vector<Origin>> received_ = model_.received();
  const bool in_place_ = scenario_.in_place && may_be_in_place();

  std::mt19937_64 random_{scenario_.seed * 64 + venue_.self};
  Word salt_ = static_cast<Word>(scenario_.seed);
  Words input_;
  std::optional<MappedType> op_type_;
  std::optional<ComposeOp> op_;
  std::optional<Storage> send_;
  std::optional<Storage> receive_;
  std::vector<Storage> left_behind_;
  AnyRequest request_;
};

/// Calls `action` for each collective that is defined on the venue, with the rest of the scenario as given.
void for_each_collective(const Venue& venue, Scenario scenario,
                         const std::function<void(const Scenario&)>& action);

/// Runs each of them, and expects the right result.
void expect_all_right(const Venue& venue, const Scenario& scenario = {});

}  // namespace hnbc::test
