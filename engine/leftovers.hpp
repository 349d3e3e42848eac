#pragma once

#include <memory>
#include <optional>

#include "engine/errors.hpp"
#include "engine/library/mpi_support.hpp"
#include "engine/transport/messages.hpp"

namespace hnbc::detail {

/// What is left of a closed engine while messages may still be on their way to it. Were its communicator
/// freed sooner, MPI could deliver them on the next one that anybody makes.
class Leftovers {
 public:
  Leftovers(OwnedComm comm, std::unique_ptr<Messages> messages) noexcept
      : comm_{std::move(comm)}, messages_{std::move(messages)} {}

  /// Answers whether it can be destroyed. That takes all ranks to have closed their engines.
  [[nodiscard]] bool drain() noexcept {
    try {
      const bool drained = !messages_ || messages_->drained();
      return failures_ = 0, drained;
    } catch (...) {
      error_ = current_error();
      return ++failures_, false;
    }
  }

  /// The error of its latest drains, if there were so many that it is unlikely to pass.
  [[nodiscard]] const Error* lasting_error() const { return failures_ < 16 ? nullptr : &*error_; }

 private:
  OwnedComm comm_;
  std::unique_ptr<Messages> messages_;
  std::size_t failures_ = 0;  ///< in a row
  std::optional<Error> error_;
};

}  // namespace hnbc::detail
