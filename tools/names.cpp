#include "tools/names.hpp"

#include <boost/algorithm/string/join.hpp>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "engine/settings/typed_names.hpp"
#include "operands/kernels.hpp"

namespace hnbc::tools {
namespace {

using namespace detail;

std::string without_prefix(std::string_view name) {
  std::string plain = plain_name(name);
  for (const std::string_view prefix : {"mpi_", "hnbc::"}) {
    if (plain.starts_with(prefix)) plain.erase(0, prefix.size());
  }
  return plain;
}

/// The value from `first` up to `end` that has this name.
template <class Enum>
Enum value_typed_as(const std::string& typed, const std::string& noun, Enum first, std::size_t end) {
  std::vector<std::string> names;
  for (auto number = static_cast<std::size_t>(first); number < end; ++number) {
    const auto value = static_cast<Enum>(number);
    if (names.emplace_back(without_prefix(name_of(value))) == without_prefix(typed)) return value;
  }
  throw std::runtime_error{"there is no " + noun + " called " + echo_of(typed) + "; there are " +
                           boost::join(names, ", ")};
}

}  // namespace

Collective collective_typed_as(const std::string& typed) {
  const std::optional<Collective> collective = collective_called(typed);
  return collective ? *collective
                    : value_typed_as(typed, "collective", Collective::barrier, collective_count);
}

Element element_typed_as(const std::string& typed) {
  return value_typed_as(typed, "type", Element::int8, element_count);
}

Predefined op_typed_as(const std::string& typed) {
  return value_typed_as(typed, "op", Predefined::sum, predefined_count);
}

}  // namespace hnbc::tools
