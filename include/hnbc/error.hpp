#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "hnbc/export.hpp"

namespace hnbc {

/// What kind of thing went wrong. Each maps to one MPI error class.
enum class Fault : std::uint8_t {
  argument,      ///< an argument that no other value here covers
  buffer,        ///< null, overlapping or misplaced buffers
  count,         ///< a negative count, or sizes that do not fit each other
  datatype,      ///< a null, uncommitted or unusable datatype
  op,            ///< a null op, one that does not fit the type, or one that threw
  root,          ///< a root outside the communicator
  communicator,  ///< a null communicator, or one of the wrong kind
  topology,      ///< a neighbourhood call on a communicator without neighbours
  request,       ///< a request in the wrong state for the call
  no_engine,     ///< no engine covers the communicator
  setting,       ///< a malformed HNBC_ variable
  mismatch,      ///< the ranks disagree about a collective
  no_memory,     ///< an allocation failed
  system,        ///< an MPI or system call failed
  timeout,       ///< a request has made no progress for as long as HNBC_TIMEOUT allows
};

/// The one exception type that hnbc throws. what() names the argument or the cause.
class HNBC_API Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& message) : std::runtime_error{"hnbc: " + message}, fault_{fault} {}

  [[nodiscard]] Fault fault() const noexcept { return fault_; }

 private:
  Fault fault_;
};

namespace detail {

/// The error's message, without the prefix that they all have.
[[nodiscard]] inline std::string_view reason_of(const Error& error) noexcept {
  const std::string_view message = error.what();
  return message.substr(message.find(' ') + 1);
}

}  // namespace detail
}  // namespace hnbc
