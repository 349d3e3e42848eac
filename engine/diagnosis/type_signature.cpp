#include "engine/diagnosis/type_signature.hpp"

#include <algorithm>
#include <optional>
#include <sstream>

#include "hnbc/blocks.hpp"
#include "operands/element_facts.hpp"
#include "operands/mpi_check.hpp"
#include "operands/predefined_types.hpp"

namespace hnbc::detail {
namespace {

/// MPI defines the types for MINLOC and MAXLOC as if they were made of these.
std::optional<std::array<Element, 2>> halves_of(Element pair) {
  using enum Element;
  switch (pair) {
      // clang-format off
    case short_int:       return {{int16, int32}};
    case int_int:         return {{int32, int32}};
    case long_int:        return {{element_of<long>(), int32}};
    case float_int:       return {{float32, int32}};
    case double_int:      return {{float64, int32}};
    case long_double_int: return {{long_double, int32}};
    case float_float:     return {{float32, float32}};
    case double_double:   return {{float64, float64}};
    default:              return std::nullopt;
      // clang-format on
  }
}

}  // namespace

TypeSignature TypeSignature::basic(Element element) {
  TypeSignature one;
  if (const auto halves = halves_of(element)) {
    for (const Element half : *halves) one.append(basic(half));
    return one;
  }
  one.bytes_ = packed_size(element);
  one.elements_ = 1;
  one.hash_ = static_cast<std::uint64_t>(element) * 0xd1b54a32d192ed03;
  one.power_ = 0x9e3779b97f4a7c15;
  one.first_[0] = element;
  return one;
}

TypeSignature::TypeSignature(Element element, std::size_t bytes) {
  if (element == Element::opaque || element == Element::byte) {
    bytes_ = bytes;
    any_ = bytes != 0;
  } else {
    *this = basic(element).repeated(bytes / packed_size(element));
  }
}

void TypeSignature::append(const TypeSignature& next) {
  mixed_ |= next.mixed_ || (elements_ != 0 && next.elements_ != 0 && first_[0] != next.first_[0]);
  any_ |= next.any_;
  for (std::size_t position = elements_; position < first_.size(); ++position)
    first_[position] = next.first_[position - elements_];
  hash_ += power_ * next.hash_;
  power_ *= next.power_;
  elements_ += next.elements_;
  bytes_ += next.bytes_;
}

void TypeSignature::add_in_any_order(const TypeSignature& next) {
  power_ = 1;
  append(next);
}

TypeSignature TypeSignature::repeated(std::size_t times) const {
  TypeSignature all;
  for (TypeSignature doubled = *this; times != 0; times /= 2) {
    if (times % 2 != 0) all.append(doubled);
    doubled.append(TypeSignature{doubled});
  }
  return all;
}

std::string TypeSignature::words() const {
  std::ostringstream text;
  text << bytes_ << " bytes";
  if (any_ || elements_ == 0) return text.str();
  if (!mixed_) return (text << " (" << elements_ << " x " << name_of(first_[0]) << ')', text.str());
  for (std::size_t position = 0; position < std::min<std::size_t>(elements_, first_.size()); ++position)
    text << (position == 0 ? " (" : ", ") << name_of(first_[position]);
  if (elements_ > first_.size())
    text << " and " << elements_ - first_.size() << " more; hash " << std::hex << hash_;
  return text.str() + ')';
}

TypeSignature TypeSignatures::of(const Memory& buffer, std::size_t block, std::size_t bytes) {
  if (bytes == 0) return {};
  const bool typed = buffer.tables != nullptr && buffer.tables->typed;
  if (!typed && buffer.item != nullptr) return {buffer.item->element, bytes};
  const TypeSignature& item = of_item(typed ? buffer.tables->types[block] : buffer.type);
  return item.repeated(bytes / item.bytes());
}

/// The type has been flattened, so its depth is within the limit.
const TypeSignature& TypeSignatures::of_item(MPI_Datatype type) {
  if (const auto found = known_.find(type); found != known_.end()) return found->second;
  MPI_Count size = 0;
  check_mpi(PMPI_Type_size_x(type, &size), "MPI_Type_size_x");
  const auto bytes = static_cast<std::size_t>(size);
  TypeSignature signature;
  if (bytes == 0) return known_[type] = signature;

  TypeContents& contents = contents_.emplace_back(type);
  if (is_predefined_combiner(contents.combiner())) {
    signature = {predefined_type_map(type, bytes, contents).summary.element, bytes};
  } else if (contents.combiner() == MPI_COMBINER_STRUCT) {
    const std::span<const std::int64_t> lengths = contents.counts(contents.count());
    for (std::size_t member = 0; member < lengths.size(); ++member)
      signature.append(of_item(contents.types()[member]).repeated(lengths[member]));
  } else {
    // Every other constructor only repeats one type.
    const TypeSignature& old = of_item(contents.types().front());
    signature = old.repeated(bytes / old.bytes());
  }
  return known_[type] = signature;
}

}  // namespace hnbc::detail
