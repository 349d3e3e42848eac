// HNBC_CHECK: what each rank tells every other of its call, and how they compare it with their own.

#pragma once

#include <array>
#include <optional>
#include <type_traits>
#include <vector>

#include "engine/collectives/buffers.hpp"
#include "engine/collectives/part.hpp"
#include "engine/diagnosis/type_signature.hpp"

namespace hnbc::detail {

/// What one rank tells one other.
struct Declaration {
  Collective collective{};
  std::array<char, 48> schedule{};  ///< the start of its name, for one of the user's
  Form form{};
  std::optional<Rank> root{};  ///< none without a root, or on a rank that passes MPI_PROC_NULL
  bool has_op = false;
  std::uint8_t op = Signature::no_predefined_op;
  bool commutative = true;
  bool in_place = false;
  std::optional<TypeSignature> data{};  ///< what the teller holds for the other, if anything
};
static_assert(std::is_trivially_copyable_v<Declaration> && sizeof(Declaration) <= longest_notice);

/// A call whose buffers have been checked. Each is null if this rank has none.
struct CheckedCall {
  const Call& call;
  const Shape& shape;
  const Part& part;
  const Checked* send;
  const Checked* receive;
};

/// All that HNBC_CHECK needs to know of a program. The program holds it.
class Declarations {
 public:
  /// Packed bytes of the input, relative to its address.
  struct Run {
    Place place;
    std::size_t bytes;
  };

  /// Throws Error and std::bad_alloc.
  Declarations(const CheckedCall& checked, Communicator& communicator);
  /// For a user's schedule, whose ranks may have buffers of any lengths.
  Declarations(std::string_view schedule, const Shape& shape, bool has_op, const Checked& input,
               const Communicator& communicator);

  [[nodiscard]] Declaration to(Rank rank, Form form) const;
  /// Throws Error{Fault::mismatch} unless what a rank has declared fits this call.
  void compare(const CollectiveRequest& request, Form form, Rank teller, const Declaration& theirs) const;

  /// What must not change while a request is active.
  [[nodiscard]] const std::vector<Run>& input() const { return input_; }

 private:
  void list_data(const CheckedCall& checked, Communicator& communicator);
  void list_input(const CheckedCall& checked, Communicator& communicator);

  Declaration own_;
  // By Rank.
  std::vector<std::optional<TypeSignature>> offered_;
  std::vector<std::optional<TypeSignature>> expected_;
  std::vector<Run> input_;
};

}  // namespace hnbc::detail
