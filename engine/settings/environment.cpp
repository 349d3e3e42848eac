#include "engine/settings/environment.hpp"

#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <vector>

#include "engine/settings/typed_names.hpp"

namespace hnbc::detail {
namespace {

/// CMake and environment modules say with these where a package is.
bool locates_the_package(const std::string& upper_case) {
  return upper_case == "HNBC_ROOT" || upper_case == "HNBC_DIR" || upper_case == "HNBC_HOME";
}

/// How many characters must be added, dropped, changed or swapped with a neighbour to make one of the other.
std::size_t typing_distance(std::string_view one, std::string_view other) {
  // Between the first i characters of one and the first j of the other.
  std::vector<std::size_t> table((one.size() + 1) * (other.size() + 1));
  const auto at = [&](std::size_t i, std::size_t j) -> std::size_t& {
    return table[i * (other.size() + 1) + j];
  };
  for (std::size_t i = 0; i <= one.size(); ++i) {
    for (std::size_t j = 0; j <= other.size(); ++j) {
      at(i, j) = i + j;
      if (i == 0 || j == 0) continue;
      at(i, j) = std::min(
          {at(i - 1, j) + 1, at(i, j - 1) + 1, at(i - 1, j - 1) + (one[i - 1] == other[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && one[i - 1] == other[j - 2] && one[i - 2] == other[j - 1])
        at(i, j) = std::min(at(i, j), at(i - 2, j - 2) + 1);
    }
  }
  return table.back();
}

}  // namespace

Environment this_environment() {
  Environment environment;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    // Even with a slip in its prefix, a name of hnbc's has three of these among its first five letters.
    const auto is_of_prefix = [](char letter) {
      return std::string_view{"HNBChnbc"}.find(letter) != std::string_view::npos;
    };
    if (equals != std::string_view::npos && std::ranges::count_if(text.substr(0, 5), is_of_prefix) >= 3)
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

std::string misspellings_in(const Environment& environment, std::span<const std::string_view> known) {
  constexpr std::size_t longest = 64;
  std::string warnings;
  for (const auto& variable : environment) {
    const std::string name = variable.first.substr(0, longest);
    const std::string upper_case = boost::to_upper_copy(name);
    if (std::ranges::count(known, name) != 0 || locates_the_package(upper_case)) continue;
    const auto distance_to = [&](std::string_view other) {
      const bool abbreviated = upper_case.size() > std::size("HNBC_") && other.starts_with(upper_case);
      return abbreviated ? std::size_t{0} : typing_distance(upper_case, other);
    };
    std::vector<std::size_t> distances(known.size());
    std::ranges::transform(known, distances.begin(), distance_to);
    const auto least = std::ranges::min_element(distances);
    // The slip may be in the prefix itself.
    if (!upper_case.starts_with("HNBC_") && *least > 1) continue;
    warnings.append("hnbc: " + printable(name) + " is not a setting, and is ignored; did you mean ")
        .append(known[least - distances.begin()])
        .append("?\n");
  }
  return warnings;
}

}  // namespace hnbc::detail
