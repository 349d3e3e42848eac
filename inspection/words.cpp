#include "inspection/words.hpp"

#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <sstream>
#include <stdexcept>

namespace hnbc::inspection {
namespace {

constexpr const char* units[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};

}  // namespace

std::string joined(const Words& words, const std::string& between) {
  return boost::algorithm::join(words, between);
}

std::string counted(std::uint64_t number, std::string_view noun) {
  return std::to_string(number) + ' ' + std::string{noun} + (number == 1 ? "" : "s");
}

std::string exact_bytes(std::uint64_t bytes) {
  std::size_t unit = 0;
  for (; bytes != 0 && bytes % 1024 == 0; bytes /= 1024) ++unit;
  return std::to_string(bytes) + units[unit];
}

std::string rounded_bytes(std::uint64_t bytes) {
  auto number = static_cast<double>(bytes);
  std::size_t unit = 0;
  while (number >= 1024) number /= 1024, ++unit;
  std::ostringstream text;
  text.precision(number < 999.5 ? 3 : 4);
  text << number << units[unit];
  return text.str();
}

std::string ranges_of(std::vector<std::uint32_t> numbers) {
  std::sort(numbers.begin(), numbers.end());
  Words ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] <= numbers[last] + 1) ++last;
    ranges.push_back(std::to_string(numbers[first]));
    if (numbers[last] != numbers[first]) ranges.back() += '-' + std::to_string(numbers[last]);
  }
  return joined(ranges);
}

void refuse(const std::string& complaint) { throw std::invalid_argument{complaint}; }

void check_range(std::string_view option, std::uint64_t value, std::uint64_t least, std::uint64_t most,
                 const std::string& reason) {
  if (value >= least && value <= most) return;
  const std::string bounds =
      least == most ? std::to_string(least) : "from " + std::to_string(least) + " to " + std::to_string(most);
  refuse(std::string{option} + " is " + std::to_string(value) + ", but must be " + bounds +
         (reason.empty() ? "" : ", since " + reason));
}

}  // namespace hnbc::inspection
