#include "engine/settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/algorithm/string.hpp>
#include <charconv>
#include <cstdio>
#include <optional>
#include <set>

#include "engine/errors.hpp"
#include "engine/together.hpp"
#include "engine/tuning_file.hpp"
#include "engine/typed_names.hpp"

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
  }

  [[nodiscard]] const std::string& as_typed() const { return as_typed_; }
  [[nodiscard]] std::string value() const { return boost::to_lower_copy(as_typed_); }

  [[noreturn]] void refuse(const std::string& expected) const {
    constexpr std::size_t shown = 80;
    throw Error{Fault::setting, std::string{name_} + " is " + in_quotes(as_typed_.substr(0, shown)) +
                                    ", but must be " + expected};
  }

 private:
  const char* name_;
  std::string as_typed_;
};

std::optional<std::uint32_t> to_number(const std::string& text) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional{number} : std::nullopt;
}

std::vector<std::uint32_t> read_nodes(const Variable& variable) {
  std::vector<std::uint32_t> nodes;
  if (variable.value().empty()) return nodes;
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
  if (!name.empty() && !names.contains(name)) variable.refuse("one of " + boost::join(names, ", "));
  return name;
}

std::size_t read_chunk_bytes(const Variable& variable, std::size_t unset) {
  if (variable.value().empty()) return unset;
  const std::uint32_t bytes = to_number(variable.value()).value_or(0);
  if (bytes < 64 || bytes > (1 << 20) || !std::has_single_bit(bytes))
    variable.refuse("a power of two from 64 to 1048576");
  return bytes;
}

std::chrono::nanoseconds read_timeout(const Variable& variable) {
  std::string text = variable.value();
  if (text.empty()) return {};
  if (text.ends_with('s')) text = boost::trim_copy(text.substr(0, text.size() - 1));
  double seconds = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (error != std::errc{} || end != text.data() + text.size() ||
      !(seconds == 0 || (seconds >= 1e-3 && seconds <= 1e7)))
    variable.refuse("seconds from 0.001 to 10000000, or 0 for no limit");
  return std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double>{seconds});
}

std::size_t read_trace_events(const Variable& variable, std::size_t unset) {
  if (variable.value().empty()) return unset;
  const std::uint32_t events = to_number(variable.value()).value_or(0);
  if (events < 1 || events > 10'000'000) variable.refuse("a number from 1 to 10000000");
  return events;
}

bool read_switch(const Variable& variable) {
  if (std::set<std::string>{"1", "true", "yes", "on"}.contains(variable.value())) return true;
  if (!std::set<std::string>{"", "0", "false", "no", "off"}.contains(variable.value()))
    variable.refuse("1 or 0");
  return false;
}

bool read_progress(const Variable& variable) {
  if (!std::set<std::string>{"", "callers", "thread"}.contains(variable.value()))
    variable.refuse("thread or callers");
  return variable.value() == "thread";
}

GpuUse read_gpu_use(const Variable& variable) {
  if (variable.value() == "kernels") return GpuUse::kernels;
  if (variable.value() == "ipc") return GpuUse::ipc;
  if (!variable.value().empty() && variable.value() != "copies") variable.refuse("copies, kernels or ipc");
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
  for (std::size_t collective = 0; collective < collective_count; ++collective) {
    if (collectives[collective]) names.emplace_back(name_of(static_cast<Collective>(collective)));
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
  void (*read)(const Variable&, Settings&);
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
    Setting{"HNBC_CHUNK_BYTES",
            [](const Variable& v, Settings& s) { s.chunk_bytes = read_chunk_bytes(v, s.chunk_bytes); },
            [](const Settings& s) { return std::to_string(s.chunk_bytes); }},
    Setting{"HNBC_PROGRESS", [](const Variable& v, Settings& s) { s.progress_thread = read_progress(v); },
            nullptr},
    Setting{"HNBC_REPRODUCIBLE", [](const Variable& v, Settings& s) { s.reproducible = read_switch(v); },
            [](const Settings& s) { return std::string{s.reproducible ? "1" : "0"}; }},
    Setting{"HNBC_CHECK", [](const Variable& v, Settings& s) { s.check = read_switch(v); },
            [](const Settings& s) { return std::string{s.check ? "1" : "0"}; }},
    Setting{
        "HNBC_TIMEOUT", [](const Variable& v, Settings& s) { s.timeout = read_timeout(v); },
        [](const Settings& s) { return std::to_string(std::chrono::duration<double>{s.timeout}.count()); }},
    Setting{"HNBC_TRACE", [](const Variable& v, Settings& s) { s.trace_file = v.as_typed(); },
            [](const Settings& s) { return s.trace_file; }},
    Setting{"HNBC_TRACE_EVENTS",
            [](const Variable& v, Settings& s) { s.trace_events = read_trace_events(v, s.trace_events); },
            nullptr},
    Setting{"HNBC_GPU", [](const Variable& v, Settings& s) { s.gpu = read_gpu_use(v); }, nullptr},
    Setting{"HNBC_REPORT", [](const Variable& v, Settings& s) { s.report = read_switch(v); }, nullptr},
};

/// CMake and environment modules say with these where a package is.
bool locates_the_package(const std::string& upper_case) {
  return upper_case == "HNBC_ROOT" || upper_case == "HNBC_DIR" || upper_case == "HNBC_HOME";
}

/// One rank speaks for all, and only once however many engines it makes.
void warn_of_misspellings(const Environment& environment, MPI_Comm comm) {
  static std::size_t said = 0;
  const std::string warnings = Settings::misspellings(environment);
  const auto rank = static_cast<int>(rank_in(comm));
  if (check_in(comm, warnings.empty() ? INT_MAX : rank) != rank) return;
  const std::size_t hash = std::hash<std::string>{}(warnings);
  if (std::exchange(said, hash) != hash) std::fputs(warnings.c_str(), stderr);
}

void compare_with_first_rank(const Settings& settings, MPI_Comm comm) {
  std::vector<std::string> mine;
  for (const Setting& setting : setting_table) {
    if (setting.show != nullptr) mine.push_back(std::string{setting.name} + '=' + setting.show(settings));
  }
  // No variable can hold the separator.
  std::vector<std::string> first;
  boost::split(first, broadcast(boost::join(mine, std::string(1, '\0')), 0, comm),
               [](char c) { return c == '\0'; });
  first.resize(mine.size());
  std::string here;
  std::string there;
  for (std::size_t row = 0; row < mine.size(); ++row) {
    if (mine[row] == first[row]) continue;
    here += ' ' + printable(mine[row]);
    there += ' ' + printable(first[row]);
  }
  if (!here.empty())
    throw Error{Fault::setting, "the settings are" + here + ", but on rank 0 they are" + there};
}

/// Only the first rank reads the file, so that all have the same rules whatever their hosts hold.
Tuning load_tuning(const std::string& file, MPI_Comm comm) {
  return parse_tuning(broadcast(rank_in(comm) == 0 ? read_tuning_text(file) : "", 0, comm), file);
}

}  // namespace

Environment this_environment() {
  Environment environment;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    // Even with a slip in its prefix, a name of hnbc's begins with three of these letters among its first
    // five.
    const auto is_of_prefix = [](char letter) {
      return std::string_view{"HNBChnbc"}.find(letter) != std::string_view::npos;
    };
    if (equals != std::string_view::npos && std::ranges::count_if(text.substr(0, 5), is_of_prefix) >= 3)
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

Settings Settings::read(const Environment& environment) {
  Settings settings;
  for (const Setting& setting : setting_table) setting.read(Variable{setting.name, environment}, settings);
  return settings;
}

std::vector<std::string_view> Settings::names() {
  std::vector<std::string_view> all(setting_table.size());
  std::ranges::transform(setting_table, all.begin(), &Setting::name);
  return all;
}

std::string Settings::misspellings(const Environment& environment) {
  constexpr std::size_t longest = 64;
  const std::vector<std::string_view> known = names();
  std::string warnings;
  for (const auto& variable : environment) {
    const std::string name = variable.first.substr(0, longest);
    const std::string upper_case = boost::to_upper_copy(name);
    if (std::ranges::count(known, name) != 0 || locates_the_package(upper_case)) continue;
    const auto distance_to = [&](std::string_view other) {
      const bool abbreviated = upper_case.size() > std::size("HNBC_") && other.starts_with(upper_case);
      return abbreviated ? std::size_t{0} : typing_distance(upper_case, other);
    };
    const std::string_view nearest = std::ranges::min(known, {}, distance_to);
    // The slip may be in the prefix itself.
    if (!upper_case.starts_with("HNBC_") && distance_to(nearest) > 1) continue;
    warnings.append("hnbc: " + printable(name) + " is not a setting, and is ignored; did you mean ")
        .append(nearest)
        .append("?\n");
  }
  return warnings;
}

Settings Settings::agree(MPI_Comm comm) {
  Settings settings;
  together(comm, [&] {
    const Environment environment = this_environment();
    warn_of_misspellings(environment, comm);
    settings = read(environment);
    compare_with_first_rank(settings, comm);
    if (!settings.tuning_file.empty()) settings.tuning = load_tuning(settings.tuning_file, comm);
  });
  return settings;
}

}  // namespace hnbc::detail
