#include "engine/typed_names.hpp"

#include <boost/algorithm/string.hpp>

namespace hnbc::detail {

std::string plain_name(std::string_view typed) {
  return boost::replace_all_copy(boost::to_lower_copy(boost::trim_copy(std::string{typed})), "-", "_");
}

std::optional<Collective> collective_called(std::string_view typed) {
  const std::string word = plain_name(typed);
  for (std::size_t number = 0; number < collective_count; ++number) {
    const auto collective = static_cast<Collective>(number);
    const std::string name{name_of(collective)};
    for (const std::string& form : {name, "i" + name, name + "_init"}) {
      if (word == form || word == "mpi_" + form || word == "mpix_" + form) return collective;
    }
  }
  return std::nullopt;
}

}  // namespace hnbc::detail
