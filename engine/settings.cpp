#include "engine/settings.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/algorithm/string.hpp>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <set>

#include "engine/errors.hpp"
#include "engine/mpi_support.hpp"
#include "engine/tuning_file.hpp"
#include "engine/typed_names.hpp"

namespace hnbc::detail {
namespace {

/// One variable's value, trimmed. Empty if it is not set.
class Variable {
 public:
  explicit Variable(const char* name) : name_{name} {
    if (const char* typed = std::getenv(name)) as_typed_ = boost::trim_copy(std::string{typed});
  }

  [[nodiscard]] const std::string& as_typed() const { return as_typed_; }
  [[nodiscard]] std::string value() const { return boost::to_lower_copy(as_typed_); }

  [[noreturn]] void refuse(const std::string& expected) const {
    constexpr std::size_t shown = 80;
    throw Error{Fault::setting,
                std::string{name_} + " is \"" + as_typed_.substr(0, shown) + "\", but must be " + expected};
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

bool read_switch(const Variable& variable) {
  if (std::set<std::string>{"1", "true", "yes", "on"}.contains(variable.value())) return true;
  if (!std::set<std::string>{"", "0", "false", "no", "off"}.contains(variable.value()))
    variable.refuse("1 or 0");
  return false;
}

Collectives read_collectives(const Variable& variable) {
  Collectives named;
  std::vector<std::string> words;
  for (const std::string& word : boost::split(words, variable.value(), boost::is_any_of(", \t\r\n"))) {
    if (const std::optional<Collective> collective = collective_called(word)) {
      named.set(index(*collective));
    } else if (word == "all") {
      named.set();
    } else if (!word.empty() && word != "none") {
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

Settings read_settings() {
  Settings settings;
  settings.nodes = read_nodes(Variable{"HNBC_NODES"});
  settings.algorithm = read_algorithm(Variable{"HNBC_ALGORITHM"});
  settings.chunk_bytes = read_chunk_bytes(Variable{"HNBC_CHUNK_BYTES"}, settings.chunk_bytes);
  settings.report = read_switch(Variable{"HNBC_REPORT"});
  settings.disabled = read_collectives(Variable{"HNBC_DISABLE"});
  settings.tuning_file = Variable{"HNBC_TUNING"}.as_typed();
  return settings;
}

/// The settings that must be the same on all ranks.
std::string shared_part(const Settings& settings) {
  std::string nodes;
  for (const std::uint32_t node : settings.nodes) nodes += (nodes.empty() ? "" : ",") + std::to_string(node);
  return "HNBC_NODES=" + nodes + " HNBC_ALGORITHM=" + settings.algorithm +
         " HNBC_CHUNK_BYTES=" + std::to_string(settings.chunk_bytes) +
         " HNBC_DISABLE=" + names_of(settings.disabled) + " HNBC_TUNING=" + settings.tuning_file;
}

std::string broadcast(std::string text, std::size_t root, MPI_Comm comm) {
  auto length = static_cast<int>(text.size());
  check_mpi(PMPI_Bcast(&length, 1, MPI_INT, static_cast<int>(root), comm), "MPI_Bcast");
  text.resize(static_cast<std::size_t>(length));
  check_mpi(PMPI_Bcast(text.data(), length, MPI_CHAR, static_cast<int>(root), comm), "MPI_Bcast");
  return text;
}

/// Throws on all ranks the complaint of the first rank that has one.
void raise_together(const std::string& complaint, MPI_Comm comm) {
  const auto size = static_cast<int>(size_of(comm));
  int first = complaint.empty() ? size : static_cast<int>(rank_in(comm));
  check_mpi(PMPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm), "MPI_Allreduce");
  if (first == size) return;
  throw Error{Fault::setting, "on rank " + std::to_string(first) + ", " +
                                  broadcast(complaint, static_cast<std::size_t>(first), comm)};
}

/// Throws on all ranks if `step` does on any.
template <class Step>
void together(MPI_Comm comm, Step step) {
  std::string complaint;
  try {
    step();
  } catch (const Error& error) {
    complaint = reason_of(error);
  }
  raise_together(complaint, comm);
}

/// Only the first rank reads the file, so that all have the same rules whatever their hosts hold.
Tuning load_tuning(const std::string& file, MPI_Comm comm) {
  std::string text;
  together(comm, [&] {
    if (rank_in(comm) == 0) text = read_tuning_text(file);
  });
  return parse_tuning(broadcast(text, 0, comm), file);
}

}  // namespace

Settings Settings::agree(MPI_Comm comm) {
  Settings settings;
  together(comm, [&] { settings = read_settings(); });

  const std::string mine = shared_part(settings);
  const std::string first = broadcast(mine, 0, comm);
  raise_together(mine == first ? "" : "the settings are " + mine + ", but on rank 0 they are " + first, comm);
  if (!settings.tuning_file.empty()) settings.tuning = load_tuning(settings.tuning_file, comm);
  return settings;
}

}  // namespace hnbc::detail
