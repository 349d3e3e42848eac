#include "items.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <type_traits>

namespace hnbc::bench {
namespace {

template <class T>
struct Located {
  T value;
  int index;
};

template <class T>
void store_as(std::byte* at, Number number) {
  T item{};
  if constexpr (std::is_arithmetic_v<T>) {
    item = static_cast<T>(number.real());
  } else if constexpr (requires { item.index; }) {
    item = {static_cast<decltype(item.value)>(number.real()), static_cast<int>(number.imag())};
  } else {
    item = static_cast<T>(number);
  }
  std::memcpy(at, &item, sizeof item);
}

template <class T>
Number load_as(const std::byte* at) {
  T item{};
  std::memcpy(&item, at, sizeof item);
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<double>(item);
  } else if constexpr (requires { item.index; }) {
    return {static_cast<double>(item.value), static_cast<double>(item.index)};
  } else {
    return static_cast<Number>(item);
  }
}

template <class T>
Item plain_item(MPI_Datatype type) {
  int bytes = 0;
  MPI_Type_size(type, &bytes);
  const bool is_padded = bytes != sizeof(T) || alignof(T) == alignof(long double);
  return {type, {store_as<T>, load_as<T>, !std::is_arithmetic_v<T>, is_padded}, sizeof(T), sizeof(T)};
}

/// `count` runs of `length` items, which start `stride` items apart, and the gap after the last.
Item vector_item(int count, int length, int stride, const Item& inner) {
  Item item{MPI_DATATYPE_NULL, inner.scalar, count * length * inner.bytes, count * stride * inner.extent, {}};
  MPI_Datatype tight = MPI_DATATYPE_NULL;
  MPI_Type_vector(count, length, stride, inner.type, &tight);
  MPI_Type_create_resized(tight, 0, static_cast<MPI_Aint>(item.extent), &item.type);
  MPI_Type_commit(&item.type);
  MPI_Type_free(&tight);
  for (int index = 0; index < count * length; ++index) {
    const std::size_t start = (index / length * stride + index % length) * inner.extent;
    for (const std::size_t field : inner.fields) item.fields.push_back(start + field);
  }
  return item;
}

/// A struct of the two, with a gap between them.
Item struct_item(const Item& first, const Item& second) {
  const std::size_t start = first.extent + sizeof(double);
  Item item{MPI_DATATYPE_NULL, first.scalar, first.bytes + second.bytes, start + second.extent, first.fields};
  const int lengths[] = {1, 1};
  const MPI_Aint starts[] = {0, static_cast<MPI_Aint>(start)};
  const MPI_Datatype types[] = {first.type, second.type};
  MPI_Datatype tight = MPI_DATATYPE_NULL;
  MPI_Type_create_struct(2, lengths, starts, types, &tight);
  MPI_Type_create_resized(tight, 0, static_cast<MPI_Aint>(item.extent), &item.type);
  MPI_Type_commit(&item.type);
  MPI_Type_free(&tight);
  for (const std::size_t field : second.fields) item.fields.push_back(start + field);
  return item;
}

std::map<std::string_view, Item> all_items() {
  const Item real = plain_item<double>(MPI_DOUBLE);
  const Item record = struct_item(real, vector_item(2, 2, 3, real));
  return {{"double", real},
          {"float", plain_item<float>(MPI_FLOAT)},
          {"long_double", plain_item<long double>(MPI_LONG_DOUBLE)},
          {"int8", plain_item<std::int8_t>(MPI_INT8_T)},
          {"int16", plain_item<std::int16_t>(MPI_INT16_T)},
          {"int32", plain_item<std::int32_t>(MPI_INT32_T)},
          {"int64", plain_item<std::int64_t>(MPI_INT64_T)},
          {"uint8", plain_item<std::uint8_t>(MPI_UINT8_T)},
          {"uint16", plain_item<std::uint16_t>(MPI_UINT16_T)},
          {"uint32", plain_item<std::uint32_t>(MPI_UINT32_T)},
          {"uint64", plain_item<std::uint64_t>(MPI_UINT64_T)},
          {"byte", plain_item<std::uint8_t>(MPI_BYTE)},
          {"bool", plain_item<bool>(MPI_C_BOOL)},
          {"float_complex", plain_item<std::complex<float>>(MPI_C_FLOAT_COMPLEX)},
          {"double_complex", plain_item<std::complex<double>>(MPI_C_DOUBLE_COMPLEX)},
          {"long_double_complex", plain_item<std::complex<long double>>(MPI_C_LONG_DOUBLE_COMPLEX)},
          {"short_int", plain_item<Located<short>>(MPI_SHORT_INT)},
          {"2int", plain_item<Located<int>>(MPI_2INT)},
          {"long_int", plain_item<Located<long>>(MPI_LONG_INT)},
          {"float_int", plain_item<Located<float>>(MPI_FLOAT_INT)},
          {"double_int", plain_item<Located<double>>(MPI_DOUBLE_INT)},
          {"long_double_int", plain_item<Located<long double>>(MPI_LONG_DOUBLE_INT)},
          {"strided", vector_item(1, 1, 2, real)},
          {"rows", vector_item(2, 32, 40, real)},
          {"record", record},
          {"nested", vector_item(2, 1, 2, vector_item(3, 2, 3, record))}};
}

int whole(Number number) { return static_cast<int>(number.real()); }
Number lesser(Number a, Number b) { return b.real() < a.real() ? b : a; }
Number greater(Number a, Number b) { return b.real() > a.real() ? b : a; }
Number added(Number a, Number b) { return a + b; }

MPI_Op sum_of_doubles(bool commutes) {
  MPI_Op op = MPI_OP_NULL;
  MPI_Op_create(
      [](void* in, void* in_out, int* count, MPI_Datatype* /*type*/) {
        for (int i = 0; i < *count; ++i) static_cast<double*>(in_out)[i] += static_cast<double*>(in)[i];
      },
      commutes ? 1 : 0, &op);
  return op;
}

}  // namespace

void Item::fill(std::byte* at, int count, const Number* numbers) const {
  const int first = std::min(count, period);
  for (int index = 0; index < first; ++index) {
    for (std::size_t field = 0; field < fields.size(); ++field)
      scalar.store(at + index * extent + fields[field], numbers[index] + static_cast<double>(field));
  }
  // Short pieces make memcpy use ordinary stores, which leave the data in the cache as a computation would.
  std::size_t piece = first * extent;
  for (std::size_t done = piece; done < count * extent;) {
    std::memcpy(at + done, at, std::min(piece, count * extent - done));
    done += piece;
    if (done < 2048) piece = done;
  }
}

bool Item::holds(const std::byte* at, int count, const Number* numbers) const {
  const int first = scalar.is_padded ? count : std::min(count, period);
  for (int index = 0; index < first; ++index) {
    for (std::size_t field = 0; field < fields.size(); ++field) {
      std::byte expected[sizeof(std::complex<long double>)];
      scalar.store(expected, numbers[index % period] + static_cast<double>(field));
      if (scalar.load(at + index * extent + fields[field]) != scalar.load(expected)) return false;
    }
  }
  return std::memcmp(at + first * extent, at, (count - first) * extent) == 0;
}

const Item& item_named(std::string_view name) {
  static const auto items = all_items();
  return items.at(name);
}

const Operation& operation_named(std::string_view name) {
  static const std::map<std::string_view, Operation> operations = {
      {"sum", {MPI_SUM, added}},
      {"prod", {MPI_PROD, [](Number a, Number b) { return a * b; }}},
      {"min", {MPI_MIN, lesser}},
      {"max", {MPI_MAX, greater}},
      {"minloc", {MPI_MINLOC, lesser}},
      {"maxloc", {MPI_MAXLOC, greater}},
      {"land", {MPI_LAND, [](Number a, Number b) { return Number(whole(a) != 0 && whole(b) != 0); }}},
      {"lor", {MPI_LOR, [](Number a, Number b) { return Number(whole(a) != 0 || whole(b) != 0); }}},
      {"lxor", {MPI_LXOR, [](Number a, Number b) { return Number((whole(a) != 0) != (whole(b) != 0)); }}},
      {"band", {MPI_BAND, [](Number a, Number b) { return Number(whole(a) & whole(b)); }}},
      {"bor", {MPI_BOR, [](Number a, Number b) { return Number(whole(a) | whole(b)); }}},
      {"bxor", {MPI_BXOR, [](Number a, Number b) { return Number(whole(a) ^ whole(b)); }}},
      {"user", {sum_of_doubles(true), added}},
      {"user_ordered", {sum_of_doubles(false), added}}};
  return operations.at(name);
}

}  // namespace hnbc::bench
