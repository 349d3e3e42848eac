#include "inspection/dot.hpp"

#include <boost/locale/utf.hpp>

namespace hnbc::inspection {

std::string dot_string(std::string_view text) {
  using Utf8 = boost::locale::utf::utf_traits<char>;
  std::string dot = "\"";
  for (const char* next = text.data(); next != text.data() + text.size();) {
    const char* const start = next;
    const char32_t letter = Utf8::decode(next, text.data() + text.size());
    const bool is_whole = boost::locale::utf::is_valid_codepoint(letter);
    if (!is_whole) next = start + 1;

    if (letter == '"' || letter == '\\') {
      dot += {'\\', *start};
    } else if (letter == '&') {
      dot += "&amp;";  // Graphviz reads entities in plain strings too
    } else if (letter == '\n' || letter == '\r') {
      if (!text.substr(start - text.data()).starts_with("\r\n")) dot += "\\n";
    } else if (letter == '\t') {
      dot += ' ';
    } else if (!is_whole || letter < ' ' || letter == 0x7f || letter == 0xfffe || letter == 0xffff) {
      dot += "\uFFFD";
    } else {
      dot.append(start, next);
    }
  }
  return dot + '"';
}

}  // namespace hnbc::inspection
