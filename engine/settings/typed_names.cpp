#include "engine/settings/typed_names.hpp"

#include <array>
#include <boost/algorithm/string.hpp>
#include <boost/locale/utf.hpp>
#include <cstdio>

namespace hnbc::detail {

std::string plain_name(std::string_view typed) {
  return boost::replace_all_copy(boost::to_lower_copy(boost::trim_copy(std::string{typed})), "-", "_");
}

std::optional<Collective> collective_called(std::string_view typed) {
  const std::string plain = plain_name(typed);
  std::string_view word = plain;
  if (word.starts_with("mpi_") || word.starts_with("mpix_")) word.remove_prefix(word.find('_') + 1);
  if (word.ends_with("_c")) word.remove_suffix(2);
  if (word.starts_with('i')) {
    word.remove_prefix(1);
  } else if (word.ends_with("_init")) {
    word.remove_suffix(5);
  }
  for (const Collective collective : all_collectives) {
    if (name_of(collective) == word) return collective;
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
