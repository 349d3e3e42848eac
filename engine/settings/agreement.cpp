// How the ranks of an engine come to hold the same settings.

#include <atomic>
#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cstdio>

#include "engine/library/together.hpp"
#include "engine/settings/settings.hpp"
#include "engine/settings/tuning_file.hpp"
#include "engine/settings/typed_names.hpp"

namespace hnbc::detail {
namespace {

/// One rank speaks for all, and only once however many engines it makes.
void warn_of_misspellings(const Environment& environment, MPI_Comm comm) {
  static std::atomic<std::size_t> said = 0;  // threads may make engines at once; it orders nothing else
  const std::string warnings = misspellings_in(environment, Settings::names());
  const auto rank = static_cast<int>(rank_in(comm));
  if (check_in(comm, warnings.empty() ? INT_MAX : rank) != rank) return;
  const std::size_t hash = std::hash<std::string>{}(warnings);
  if (said.exchange(hash, std::memory_order_relaxed) != hash) std::fputs(warnings.c_str(), stderr);
}

void compare_with_first_rank(const Settings& settings, MPI_Comm comm) {
  const std::vector<std::string> mine = settings.shared_values();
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
