#pragma once

#include <memory>

#include "engine/mpi_support.hpp"
#include "engine/transport/messages.hpp"

namespace hnbc::detail {

/// What is left of a closed engine while messages may still be on their way to it. Were its communicator
/// freed sooner, MPI could deliver them on the next one that anybody makes.
class Leftovers {
 public:
  Leftovers(OwnedComm comm, std::unique_ptr<Messages> messages)
      : comm_{std::move(comm)}, messages_{std::move(messages)} {
    if (messages_) messages_->retire();
  }

  /// Answers whether it can be destroyed. That takes all ranks to have closed their engines.
  [[nodiscard]] bool drain() { return !messages_ || messages_->drained(); }

 private:
  OwnedComm comm_;
  std::unique_ptr<Messages> messages_;
};

}  // namespace hnbc::detail
