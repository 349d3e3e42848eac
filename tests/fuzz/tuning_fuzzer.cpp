// Any text is refused clearly, or gives sound rules that are written and read back unchanged.

#include <cstdint>

#include "engine/settings/tuning_file.hpp"
#include "fuzzing.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace hnbc::detail;
  using hnbc::test::demand;
  const std::string text{reinterpret_cast<const char*>(data), size};
  Tuning tuning;
  try {
    tuning = parse_tuning(text, "fuzzed.json");
  } catch (const hnbc::Error& error) {
    hnbc::test::demand_clear_refusal(error);
    return 0;
  }
  demand(text.find('\0') == std::string::npos, "all of the text has been read");
  for (const TuningRule& rule : tuning) {
    demand(rule.algorithm->scope != Scope::inter && rule.ranks != 0U && rule.nodes != 0U &&
               rule.min_bytes <= rule.max_bytes,
           "each rule can match a call");
  }
  demand(parse_tuning(tuning_text(tuning), "written.json") == tuning,
         "the rules are read as they are written");
  return 0;
}
