#include "schedules/algorithm.hpp"

#include "schedules/algorithm_table.hpp"

namespace hnbc::detail {

std::string_view name_of(Collective collective) {
  switch (collective) {
    case Collective::allreduce:
      return "allreduce";
  }
  return "unknown collective";
}

std::span<const Algorithm> algorithms() { return algorithm_table; }

}  // namespace hnbc::detail
