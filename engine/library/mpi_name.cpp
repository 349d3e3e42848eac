#include "engine/library/mpi_name.hpp"

#include <sstream>

namespace hnbc::detail {

MpiName::MpiName(const std::string& description) {
  std::istringstream words{description.substr(0, description.find_first_of(",\n"))};
  for (std::string word; words >> word;) text_ += (text_.empty() ? "" : " ") + word;
}

MpiName MpiName::built_for() { return MpiName{HNBC_MPI_LIBRARY}; }

bool MpiName::fits(const MpiName& other) const {
  const auto series = [](const std::string& name) {
    constexpr const char* digits = "0123456789";
    return name.substr(0, name.find_first_not_of(digits, name.find_first_of(digits)));
  };
  return text_.empty() || other.text_.empty() || series(text_) == series(other.text_);
}

}  // namespace hnbc::detail
