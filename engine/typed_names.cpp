#include "engine/typed_names.hpp"

#include <array>
#include <boost/algorithm/string.hpp>
#include <boost/locale/utf.hpp>
#include <cstdio>

namespace hnbc::detail {

std::string plain_name(std::string_view typed) {
  return boost::replace_all_copy(boost::to_lower_copy(boost::trim_copy(std::string{typed})), "-", "_");
}

std::optional<Collective> collective_called(std::string_view typed) {
  std::string word = plain_name(typed);
  if (word.ends_with("_c")) word.resize(word.size() - 2);
  for (const Collective collective : all_collectives) {
    const std::string name{name_of(collective)};
    for (const std::string& form : {name, "i" + name, name + "_init"}) {
      if (word == form || word == "mpi_" + form || word == "mpix_" + form) return collective;
    }
  }
  return std::nullopt;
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
