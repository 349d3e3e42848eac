// Any collective through its public functions.

#pragma once

#include <mpi.h>

#include <variant>

#include "hnbc/hnbc.hpp"
#include "model.hpp"
#include "storage.hpp"

namespace hnbc::test {

/// More than any one collective takes.
struct Arguments {
  Buffer<void> send;
  Buffer<void> receive;
  Tables send_tables;
  Tables receive_tables;
  OpForm op;
  MPI_Op user_op;
  int root;
  MPI_Comm comm;

  /// A callable needs a buffer with a C++ type.
  [[nodiscard]] std::span<Word> receive_words() const {
    return {static_cast<Word*>(receive.address), static_cast<std::size_t>(receive.count)};
  }
};

using AnyRequest = std::variant<Request, PersistentRequest>;

/// Calls `ix`, or `x_init` if the scenario is persistent.
[[nodiscard]] AnyRequest launch(const Scenario& scenario, const Arguments& call);

}  // namespace hnbc::test
