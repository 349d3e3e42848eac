#include "engine/errors.hpp"

#include <mpi.h>

#include <new>

namespace hnbc::detail {
namespace {

/// Made ahead of time, since copying an Error takes no memory and making one does.
const Error out_of_memory{Fault::no_memory, "no memory left"};

}  // namespace

void refuse(Fault fault, std::string_view subject, std::string_view complaint) {
  throw Error{fault, std::string{subject}.append(complaint)};
}

[[gnu::noinline]] Error current_error() noexcept {
  try {
    try {
      throw;
    } catch (const Error& error) {
      return error;
    } catch (const std::bad_alloc&) {
      return out_of_memory;
    } catch (const std::exception& exception) {
      return {Fault::op, std::string{"the op threw: "} + exception.what()};
    } catch (...) {
      return {Fault::op, "the op threw"};
    }
  } catch (const std::bad_alloc&) {
    return out_of_memory;
  }
}

int mpi_class_of(Fault fault) noexcept {
  switch (fault) {
    case Fault::argument:
    case Fault::setting:
      return MPI_ERR_ARG;
    case Fault::buffer:
      return MPI_ERR_BUFFER;
    case Fault::count:
      return MPI_ERR_COUNT;
    case Fault::datatype:
      return MPI_ERR_TYPE;
    case Fault::op:
      return MPI_ERR_OP;
    case Fault::root:
      return MPI_ERR_ROOT;
    case Fault::communicator:
    case Fault::no_engine:
      return MPI_ERR_COMM;
    case Fault::topology:
      return MPI_ERR_TOPOLOGY;
    case Fault::request:
      return MPI_ERR_REQUEST;
    case Fault::mismatch:
      return MPI_ERR_TRUNCATE;
    case Fault::no_memory:
      return MPI_ERR_NO_MEM;
    case Fault::system:
    case Fault::timeout:
      break;
  }
  return MPI_ERR_OTHER;
}

}  // namespace hnbc::detail
