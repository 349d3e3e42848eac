#include "engine/settings/settings.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/algorithm/string.hpp>
#include <charconv>
#include <initializer_list>
#include <optional>
#include <set>

#include "engine/settings/typed_names.hpp"
#include "hnbc/error.hpp"

namespace hnbc::detail {
namespace {

/// One variable's value, trimmed. Empty if it is not set.
class Variable {
 public:
  Variable(const char* name, const Environment& environment) : name_{name} {
    const auto found = environment.find(name);
    if (found == environment.end()) return;
    if (found->second.size() > longest_setting) {
      throw Error{Fault::setting, std::string{name} + " has " + std::to_string(found->second.size()) +
                                      " bytes, but may have at most " + std::to_string(longest_setting)};
    }
    as_typed_ = boost::trim_copy(found->second);
    value_ = boost::to_lower_copy(as_typed_);
  }

  [[nodiscard]] const std::string& as_typed() const { return as_typed_; }
  /// In lower case.
  [[nodiscard]] const std::string& value() const { return value_; }
  [[nodiscard]] bool is_one_of(std::initializer_list<std::string_view> words) const {
    return std::ranges::find(words, value_) != words.end();
  }

  [[noreturn]] void refuse(const std::string& expected) const {
    throw Error{Fault::setting,
                std::string{name_} + " is " + echo_of(as_typed_) + ", but must be " + expected};
  }

 private:
  const char* name_;
  std::string as_typed_;
  std::string value_;
};

std::optional<std::uint32_t> to_number(const std::string& text) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional{number} : std::nullopt;
}

std::vector<std::uint32_t> read_nodes(const Variable& variable) {
  std::vector<std::uint32_t> nodes;
  std::vector<std::string> items;
  for (const std::string& item : boost::split(items, variable.value(), boost::is_any_of(","))) {
    const std::optional<std::uint32_t> node = to_number(boost::trim_copy(item));
    if (!node) variable.refuse("node numbers separated by commas, such as 0,0,1,1");
    nodes.push_back(*node);
  }
  return nodes;
}

std::string read_algorithm(const Variable& variable) {
  std::set<std::string> names;
  for (const Algorithm& algorithm : algorithms()) names.emplace(algorithm.name);
  std::string name = plain_name(variable.value());
  if (!names.contains(name)) variable.refuse("one of " + boost::join(names, ", "));
  return name;
}

std::size_t read_chunk_bytes(const Variable& variable) {
  const std::uint32_t bytes = to_number(variable.value()).value_or(0);
  if (bytes < 64 || bytes > (1 << 20) || !std::has_single_bit(bytes))
    variable.refuse("a power of two from 64 to 1048576");
  return bytes;
}

std::chrono::nanoseconds read_timeout(const Variable& variable) {
  std::string text = variable.value();
  if (text.ends_with('s')) text = boost::trim_copy(text.substr(0, text.size() - 1));
  double seconds = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (error != std::errc{} || end != text.data() + text.size() ||
      !(seconds == 0 || (seconds >= 1e-3 && seconds <= 1e7)))
    variable.refuse("seconds from 0.001 to 10000000, or 0 for no limit");
  return std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double>{seconds});
}

std::size_t read_trace_events(const Variable& variable) {
  const std::uint32_t events = to_number(variable.value()).value_or(0);
  if (events < 1 || events > 10'000'000) variable.refuse("a number from 1 to 10000000");
  return events;
}

bool read_switch(const Variable& variable) {
  if (variable.is_one_of({"1", "true", "yes", "on"})) return true;
  if (!variable.is_one_of({"0", "false", "no", "off"})) variable.refuse("1 or 0");
  return false;
}

bool read_progress(const Variable& variable) {
  if (!variable.is_one_of({"callers", "thread"})) variable.refuse("thread or callers");
  return variable.value() == "thread";
}

GpuUse read_gpu_use(const Variable& variable) {
  if (variable.value() == "kernels") return GpuUse::kernels;
  if (variable.value() == "ipc") return GpuUse::ipc;
  if (variable.value() != "copies") variable.refuse("copies, kernels or ipc");
  return GpuUse::copies;
}

Collectives read_collectives(const Variable& variable) {
  Collectives named;
  std::vector<std::string> words;
  for (const std::string& word : boost::split(words, variable.value(), boost::is_any_of(", \t\r\n"))) {
    if (word.empty()) continue;
    if (const std::optional<Collective> collective = collective_called(word)) {
      named.set(index(*collective));
    } else if (word == "all") {
      named.set();
    } else if (word != "none") {
      variable.refuse("all, none, or collectives separated by commas, such as bcast,alltoallv");
    }
  }
  return named;
}

std::string names_of(const Collectives& collectives) {
  std::vector<std::string> names;
  for (const Collective collective : all_collectives) {
    if (collectives[index(collective)]) names.emplace_back(name_of(collective));
  }
  return collectives.all() ? "all" : boost::join(names, ",");
}

std::string list_of(const std::vector<std::uint32_t>& numbers) {
  std::string text;
  for (const std::uint32_t number : numbers) text += (text.empty() ? "" : ",") + std::to_string(number);
  return text;
}

struct Setting {
  const char* name;
  void (*read)(const Variable&, Settings&);  ///< only for a value that is not empty
  /// The value in one spelling, to be compared between ranks. Null if they may differ.
  std::string (*show)(const Settings&);
};

/// Each has a row in docs/settings.md.
constexpr std::array setting_table{
    Setting{"HNBC_NODES", [](const Variable& v, Settings& s) { s.nodes = read_nodes(v); },
            [](const Settings& s) { return list_of(s.nodes); }},
    Setting{"HNBC_ALGORITHM", [](const Variable& v, Settings& s) { s.algorithm = read_algorithm(v); },
            [](const Settings& s) { return s.algorithm; }},
    Setting{"HNBC_TUNING", [](const Variable& v, Settings& s) { s.tuning_file = v.as_typed(); },
            [](const Settings& s) { return s.tuning_file; }},
    Setting{"HNBC_DISABLE", [](const Variable& v, Settings& s) { s.disabled = read_collectives(v); },
            [](const Settings& s) { return names_of(s.disabled); }},
    Setting{"HNBC_CHUNK_BYTES", [](const Variable& v, Settings& s) { s.chunk_bytes = read_chunk_bytes(v); },
            [](const Settings& s) { return std::to_string(s.chunk_bytes); }},
    Setting{"HNBC_PROGRESS", [](const Variable& v, Settings& s) { s.progress_thread = read_progress(v); },
            nullptr},
    Setting{"HNBC_REPRODUCIBLE", [](const Variable& v, Settings& s) { s.reproducible = read_switch(v); },
            [](const Settings& s) { return std::string{s.reproducible ? "1" : "0"}; }},
    Setting{"HNBC_SKIP_EMPTY", [](const Variable& v, Settings& s) { s.skip_empty = read_switch(v); },
            [](const Settings& s) { return std::string{s.skip_empty ? "1" : "0"}; }},
    Setting{"HNBC_CHECK", [](const Variable& v, Settings& s) { s.check = read_switch(v); },
            [](const Settings& s) { return std::string{s.check ? "1" : "0"}; }},
    Setting{
        "HNBC_TIMEOUT", [](const Variable& v, Settings& s) { s.timeout = read_timeout(v); },
        [](const Settings& s) { return std::to_string(std::chrono::duration<double>{s.timeout}.count()); }},
    Setting{"HNBC_TRACE", [](const Variable& v, Settings& s) { s.trace_file = v.as_typed(); },
            [](const Settings& s) { return s.trace_file; }},
    Setting{"HNBC_TRACE_EVENTS",
            [](const Variable& v, Settings& s) { s.trace_events = read_trace_events(v); }, nullptr},
    Setting{"HNBC_GPU", [](const Variable& v, Settings& s) { s.gpu = read_gpu_use(v); }, nullptr},
    Setting{"HNBC_REPORT", [](const Variable& v, Settings& s) { s.report = read_switch(v); }, nullptr},
};

}  // namespace

Settings Settings::read(const Environment& environment) {
  Settings settings;
  for (const Setting& setting : setting_table) {
    const Variable variable{setting.name, environment};
    if (!variable.value().empty()) setting.read(variable, settings);
  }
  return settings;
}

std::vector<std::string_view> Settings::names() {
  std::vector<std::string_view> all(setting_table.size());
  std::ranges::transform(setting_table, all.begin(), &Setting::name);
  return all;
}

std::vector<std::string> Settings::shared_values() const {
  std::vector<std::string> values;
  for (const Setting& setting : setting_table) {
    if (setting.show != nullptr) values.push_back(std::string{setting.name} + '=' + setting.show(*this));
  }
  return values;
}

}  // namespace hnbc::detail
