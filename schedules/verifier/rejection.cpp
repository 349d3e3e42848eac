#include "schedules/verifier/rejection.hpp"

namespace hnbc::detail {
inline namespace verifier {
namespace {

std::string message_of(Site site, const std::string& cause) {
  std::ostringstream message;
  message << site.rank;
  if (site.task) message << ", " << *site.task;
  message << ": " << cause;
  return message.str();
}

}  // namespace

Rejection::Rejection(Fault fault, Site site, const std::string& cause)
    : std::runtime_error{message_of(site, cause)}, fault_{fault}, site_{site} {}

std::ostream& operator<<(std::ostream& out, Rank rank) { return out << "rank " << index(rank); }
std::ostream& operator<<(std::ostream& out, TaskId task) { return out << "task " << index(task); }
std::ostream& operator<<(std::ostream& out, Ordinal ordinal) { return out << "message " << index(ordinal); }

std::ostream& operator<<(std::ostream& out, const Region& region) {
  if (is_scratch(region.buffer)) {
    out << "scratch" << scratch_number(region.buffer);
  } else {
    out << (region.buffer == BufferId::input ? "input" : "output");
  }
  return out << '[' << region.first << ',' << region.end() << ')';
}

}  // namespace verifier
}  // namespace hnbc::detail
