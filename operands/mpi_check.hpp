#pragma once

#include <mpi.h>

#include <string>

#include "hnbc/error.hpp"

namespace hnbc::detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_mpi_failure(int code, const char* call) {
  char text[MPI_MAX_ERROR_STRING] = "unknown error";
  int length = 0;
  PMPI_Error_string(code, text, &length);
  throw Error{Fault::system, std::string{call} + " failed: " + text};
}

/// Throws Error{Fault::system} unless the MPI function named `call` returned success.
inline void check_mpi(int code, const char* call) {
  if (code != MPI_SUCCESS) throw_mpi_failure(code, call);
}

}  // namespace hnbc::detail
