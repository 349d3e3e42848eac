// The input is a variable's name, an equals sign and a value. Any value is refused clearly, or gives sound
// settings that do not depend on its case or the spaces around it.

#include <bit>
#include <boost/algorithm/string/case_conv.hpp>
#include <cstdint>
#include <optional>
#include <tuple>

#include "engine/settings/settings.hpp"
#include "fuzzing.hpp"

namespace hnbc::test {
namespace {

using namespace detail;

void demand_sound(const Settings& settings) {
  const auto is_forced = [&](const Algorithm& algorithm) { return algorithm.name == settings.algorithm; };
  demand(settings.algorithm.empty() || std::ranges::any_of(algorithms(), is_forced), "the algorithm exists");
  demand(std::has_single_bit(settings.chunk_bytes) && settings.chunk_bytes >= 64 &&
             settings.chunk_bytes <= 1 << 20,
         "a chunk has a size that the manual allows");
}

/// Nothing, if it is refused.
auto meaning_of(const std::string& name, const std::string& value) {
  std::optional<std::tuple<std::vector<std::string>, bool, bool, std::size_t, GpuUse>> meaning;
  try {
    Settings s = Settings::read({{name, value}});
    demand_sound(s);
    // Only in the name of a file does case count.
    boost::to_upper(s.tuning_file);
    boost::to_upper(s.trace_file);
    meaning.emplace(s.shared_values(), s.report, s.progress_thread, s.trace_events, s.gpu);
  } catch (const Error& error) {
    demand_clear_refusal(error);
    demand(std::string_view{error.what()}.find(name) != std::string_view::npos,
           "the refusal names the variable");
  }
  return meaning;
}

void try_variable(const std::string& name, const std::string& value) {
  if (std::ranges::count(Settings::names(), name) != 0) {
    demand(meaning_of(name, value) == meaning_of(name, " \t" + boost::to_upper_copy(value) + "\r\n"),
           "case and spaces do not matter");
    return;
  }
  std::string warning = misspellings_in({{name, value}}, Settings::names());
  if (warning.empty()) return;
  warning.pop_back();
  demand_clear_refusal(Error{Fault::setting, warning});
}

}  // namespace
}  // namespace hnbc::test

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text{reinterpret_cast<const char*>(data), size};
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) return 0;
  // One letter stands for a setting, so that those without a first input are reached too.
  const std::vector<std::string_view> names = hnbc::detail::Settings::names();
  const std::string name = equals == 1 ? std::string{names[data[0] % names.size()]} : text.substr(0, equals);
  hnbc::test::try_variable(name, text.substr(equals + 1));
  return 0;
}
