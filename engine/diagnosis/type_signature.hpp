#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>

#include "hnbc/buffer.hpp"
#include "operands/type_contents.hpp"

namespace hnbc::detail {

/// MPI's type signature, which is a sequence of basic elements, in a few bytes. Equal sequences give equal
/// values however they were put together. The default is empty.
class TypeSignature {
 public:
  TypeSignature() = default;
  /// `bytes` of one element. Bytes, packed data and C++ types of unknown make-up may stand for anything.
  TypeSignature(Element element, std::size_t bytes);

  void append(const TypeSignature& next);
  /// The same where the two ends may list the parts in different orders. Nothing may be appended afterwards.
  void add_in_any_order(const TypeSignature& next);
  [[nodiscard]] TypeSignature repeated(std::size_t times) const;

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  /// Whether data that is sent as one may be received as the other, given that their bytes are as many.
  [[nodiscard]] bool fits(const TypeSignature& other) const {
    return any_ || other.any_ || hash_ == other.hash_;
  }
  /// "12 bytes (3 x float)"
  [[nodiscard]] std::string words() const;

 private:
  [[nodiscard]] static TypeSignature basic(Element element);

  std::uint64_t bytes_ = 0;
  std::uint64_t elements_ = 0;
  /// The elements as the coefficients of a polynomial, modulo 2^64, and the power of its variable that
  /// follows.
  std::uint64_t hash_ = 0;
  std::uint64_t power_ = 1;
  std::array<Element, 4> first_{};
  bool mixed_ = false;
  bool any_ = false;
};

/// Works out signatures, and each datatype's only once. The datatypes must outlive it.
class TypeSignatures {
 public:
  /// Of a block of a buffer, which has `bytes` of whole items. Throws Error and std::bad_alloc.
  [[nodiscard]] TypeSignature of(const Memory& buffer, std::size_t block, std::size_t bytes);

 private:
  const TypeSignature& of_item(MPI_Datatype type);

  std::unordered_map<MPI_Datatype, TypeSignature> known_;
  std::deque<TypeContents> contents_;  ///< keeps the handles above from being reused
};

}  // namespace hnbc::detail
