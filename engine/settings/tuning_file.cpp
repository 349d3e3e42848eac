#include "engine/settings/tuning_file.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "engine/settings/typed_names.hpp"
#include "hnbc/error.hpp"

namespace hnbc::detail {
namespace {

using Json = nlohmann::json;

constexpr std::uint64_t format_version = 1;
constexpr std::size_t longest_file = 1 << 20;
/// The file, its rules, a rule and a value.
constexpr int deepest_nesting = 3;

[[noreturn]] void refuse_file(const std::filesystem::path& file, const std::string& complaint) {
  throw Error{Fault::setting, "the tuning file " + printable(file.native()) + complaint};
}

/// As JSON, so that nothing in it is taken for a part of the message.
std::string as_json(const Json& value) {
  constexpr std::size_t shown = 60;
  const std::string text = value.dump(-1, ' ', true);
  return text.size() <= shown ? text : text.substr(0, shown) + "...";
}

/// An object of the file, and where it is.
class Entry {
 public:
  Entry(const Json& object, const std::filesystem::path& file, std::string place)
      : object_{object}, file_{file}, place_{std::move(place)} {
    if (!object.is_object()) refuse(" is " + as_json(object) + ", but must be an object");
  }

  [[noreturn]] void refuse(const std::string& complaint) const { refuse_file(file_, place_ + complaint); }
  [[noreturn]] void refuse(const char* key, const std::string& expected) const {
    if (!object_.contains(key)) refuse(" lacks \"" + std::string{key} + "\", which must be " + expected);
    refuse(" has \"" + std::string{key} + "\": " + as_json(object_[key]) + ", but that must be " + expected);
  }

  void allow_only(const std::set<std::string>& keys) const {
    for (const auto& [key, value] : object_.items()) {
      if (!keys.contains(key))
        refuse(" has the unknown key " + as_json(key) + "; its keys are " + Json(keys).dump());
    }
  }

  [[nodiscard]] std::string text(const char* key) const {
    return object_.contains(key) && object_[key].is_string() ? object_[key].get<std::string>() : "";
  }

  template <class Number>
  [[nodiscard]] std::optional<Number> number(const char* key, Number least) const {
    if (!object_.contains(key)) return std::nullopt;
    const Json& value = object_[key];
    if (!value.is_number_unsigned() || value.get<std::uint64_t>() < least ||
        value.get<std::uint64_t>() > std::numeric_limits<Number>::max())
      refuse(key, "a whole number from " + std::to_string(least) + " to " +
                      std::to_string(std::numeric_limits<Number>::max()) + ", in digits");
    return value.get<Number>();
  }

 private:
  const Json& object_;
  const std::filesystem::path& file_;
  std::string place_;
};

const Algorithm& algorithm_of(const Entry& rule) {
  const std::optional<Collective> collective = collective_called(rule.text("collective"));
  if (!collective) rule.refuse("collective", "the name of one, such as \"allreduce\"");
  const Algorithms known = intra_algorithms_of(*collective);
  const Algorithm* algorithm = find_named(known, plain_name(rule.text("algorithm")));
  if (algorithm == nullptr) rule.refuse("algorithm", "one of " + names_of(known));
  return *algorithm;
}

TuningRule rule_of(const Entry& entry) {
  entry.allow_only({"collective", "algorithm", "ranks", "nodes", "min_bytes", "max_bytes"});
  TuningRule rule{&algorithm_of(entry), entry.number<std::uint32_t>("ranks", 1),
                  entry.number<std::uint32_t>("nodes", 1)};
  rule.min_bytes = entry.number<std::size_t>("min_bytes", 0).value_or(rule.min_bytes);
  rule.max_bytes = entry.number("max_bytes", rule.min_bytes).value_or(rule.max_bytes);
  return rule;
}

Json parse_json(const std::string& text, const std::filesystem::path& file) {
  if (text.find('\0') != std::string::npos)
    refuse_file(file, " has a zero byte, as UTF-16 does, but must be text in UTF-8");
  std::vector<std::set<std::string>> keys;  // by depth
  // The parser would keep the last of two equal keys. Anything too deep is refused later, as a wrong value.
  const auto watch = [&](int depth, Json::parse_event_t event, Json& parsed) {
    if (depth > 8 * deepest_nesting) refuse_file(file, " is nested too deeply to be one");
    if (event == Json::parse_event_t::object_start || event == Json::parse_event_t::array_start) {
      keys.resize(depth);
      keys.emplace_back();
    }
    if (event == Json::parse_event_t::key && !keys[depth - 1].insert(parsed.get<std::string>()).second)
      refuse_file(file, " has the key " + as_json(parsed) + " twice in one object");
    return false;
  };
  try {
    // A watched pass keeps nothing, since at the end of each object it would go through all kept before it.
    std::ignore = Json::parse(text, watch, true, true);
    return Json::parse(text, nullptr, true, true);
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    refuse_file(file, " is not JSON: " + printable(reason.substr(reason.find("] ") + 2, 300)));
  }
}

}  // namespace

std::string read_tuning_text(const std::filesystem::path& file) {
  std::error_code error;
  // It fails on a folder too, and on a pipe that would never end.
  const std::uintmax_t bytes = file_size(file, error);
  if (error) refuse_file(file, " cannot be read: " + error.message());
  if (bytes > longest_file)
    refuse_file(file, " has " + std::to_string(bytes) + " bytes, but may have at most " +
                          std::to_string(longest_file));
  std::string text(bytes, '\0');
  if (!std::ifstream{file, std::ios::binary}.read(text.data(), static_cast<std::streamsize>(bytes)))
    refuse_file(file, std::string{" cannot be read: "} + std::strerror(errno));
  return text;
}

Tuning parse_tuning(const std::string& text, const std::filesystem::path& file) {
  const Json json = parse_json(text, file);
  const Entry whole{json, file, ""};
  const std::optional<std::uint64_t> version = whole.number<std::uint64_t>("hnbc_tuning", 1);
  if (!version) whole.refuse("hnbc_tuning", "the format's version, " + std::to_string(format_version));
  if (*version > format_version) {
    whole.refuse(" has version " + std::to_string(*version) + ", but this hnbc reads none newer than " +
                 std::to_string(format_version) + "; upgrade hnbc, or tune again into a new file");
  }
  whole.allow_only({"hnbc_tuning", "rules"});
  if (!json.contains("rules") || !json["rules"].is_array()) whole.refuse("rules", "an array");
  Tuning tuning;
  for (const Json& rule : json["rules"])
    tuning.push_back(rule_of({rule, file, ": rule " + std::to_string(tuning.size() + 1)}));
  return tuning;
}

Tuning read_tuning(const std::filesystem::path& file) { return parse_tuning(read_tuning_text(file), file); }

std::string tuning_text(const Tuning& tuning) {
  std::string lines;
  for (const TuningRule& rule : tuning) {
    nlohmann::ordered_json object{{"collective", name_of(rule.algorithm->collective)},
                                  {"algorithm", rule.algorithm->name}};
    if (rule.ranks) object["ranks"] = *rule.ranks;
    if (rule.nodes) object["nodes"] = *rule.nodes;
    if (rule.min_bytes != 0) object["min_bytes"] = rule.min_bytes;
    if (rule.max_bytes != TuningRule::unlimited) object["max_bytes"] = rule.max_bytes;
    lines.append(lines.empty() ? "\n    " : ",\n    ").append(object.dump());
  }
  return "{\n  \"hnbc_tuning\": " + std::to_string(format_version) + ",\n  \"rules\": [" + lines +
         "\n  ]\n}\n";
}

}  // namespace hnbc::detail
