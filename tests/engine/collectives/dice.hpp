// What the random tests of all collectives share.

#pragma once

#include <cstdint>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "model.hpp"
#include "schedules/algorithm.hpp"
#include "support/variables.hpp"

namespace hnbc::test {

/// What HNBC_ALGORITHM may be.
inline std::vector<std::string> algorithm_names() {
  std::set<std::string> names{""};
  for (const detail::Algorithm& algorithm : detail::algorithms()) names.emplace(algorithm.name);
  return {names.begin(), names.end()};
}

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random{seed} {}

  int below(std::size_t limit) { return static_cast<int>(random() % limit); }
  bool one_in(int chances) { return below(chances) == 0; }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  std::mt19937_64 random;
};

/// All of a call but its length.
inline Scenario draw_form(Dice& dice, Collective collective, const Venue& venue) {
  return {.collective = collective,
          .root = dice.below(venue.size),
          .in_place = dice.one_in(3),
          .persistent = dice.one_in(3),
          .spread = dice.among({Spread::even, Spread::uneven, Spread::mostly_empty}),
          .op = dice.among({OpForm::predefined, OpForm::callable, OpForm::borrowed}),
          .item_words = dice.among<std::size_t>({1, 1, 2, 3, 6, 12, 150}),
          .datatypes = dice.one_in(2),
          .seed = dice.random() >> 8};
}

}  // namespace hnbc::test
