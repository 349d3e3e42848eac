#include "interpose/handed_over.hpp"

#include <iomanip>
#include <sstream>

#include "schedules/algorithm.hpp"

namespace hnbc::interpose {

std::string HandedOver::text() const {
  constexpr std::array<const char*, reason_count> reasons{"HNBC_DISABLE", "the job may pass GPU memory",
                                                          "the communicator spans several jobs"};
  std::ostringstream table;
  std::uint64_t all = 0;
  for (std::size_t collective = 0; collective < calls_.size(); ++collective) {
    for (std::size_t reason = 0; reason < reasons.size(); ++reason) {
      const std::uint64_t calls = calls_[collective][reason];
      if (calls == 0) continue;
      table << "  " << std::left << std::setw(22) << name_of(static_cast<detail::Collective>(collective))
            << std::right << std::setw(12) << calls << "  " << reasons[reason] << '\n';
      all += calls;
    }
  }
  return "hnbc: handed " + std::to_string(all) + " collectives to the MPI library\n" + table.str();
}

}  // namespace hnbc::interpose
