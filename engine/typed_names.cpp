#include "engine/typed_names.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>
#include <boost/locale/utf.hpp>
#include <cstdio>
#include <vector>

namespace hnbc::detail {

std::string plain_name(std::string_view typed) {
  return boost::replace_all_copy(boost::to_lower_copy(boost::trim_copy(std::string{typed})), "-", "_");
}

std::optional<Collective> collective_called(std::string_view typed) {
  const std::string word = plain_name(typed);
  for (std::size_t number = 0; number < collective_count; ++number) {
    const auto collective = static_cast<Collective>(number);
    const std::string name{name_of(collective)};
    for (const std::string& form : {name, "i" + name, name + "_init"}) {
      if (word == form || word == "mpi_" + form || word == "mpix_" + form) return collective;
    }
  }
  return std::nullopt;
}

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

std::string printable(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string shown;
  for (const char *at = text.data(), *end = at + text.size(); at != end;) {
    const char* const first = at;
    const utf::code_point point = utf::utf_traits<char>::decode(at, end);
    if (point == '\n') {
      shown += "\\n";
    } else if (point < ' ' || (point >= 0x7f && point < 0xa0) || !utf::is_valid_codepoint(point)) {
      std::array<char, 5> escape{};
      std::snprintf(escape.data(), escape.size(), "\\x%02x", static_cast<unsigned char>(*first));
      shown += escape.data();
      at = first + 1;
    } else {
      if (point == '"' || point == '\\') shown += '\\';
      shown.append(first, at);
    }
  }
  return shown;
}

}  // namespace hnbc::detail
