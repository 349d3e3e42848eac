#include "engine/errors.hpp"

#include <mpi.h>

#include <new>

#include "operands/kernels.hpp"
#include "schedules/algorithm.hpp"

namespace hnbc::detail {
namespace {

/// Made ahead of time, since copying an Error takes no memory and making one does.
const Error out_of_memory{Fault::no_memory, "no memory left"};

/// For example "sum on float64"; empty if the op is not a predefined one.
std::string describe_op(const Signature& signature) {
  if (signature.op == Signature::no_predefined_op) return {};
  return std::string{name_of(static_cast<Predefined>(signature.op))}.append(" on ").append(
      name_of(signature.element));
}

/// Only this rank's own schedules have a name.
std::string describe_call(const Signature& signature, std::size_t size, std::string_view schedule_name = {}) {
  const std::string op = describe_op(signature);
  if (signature.algorithm == custom_algorithm()) {
    return (schedule_name.empty() ? "a schedule" : "schedule \"" + std::string{schedule_name} + '"') +
           (op.empty() ? "" : " (" + op + ")");
  }
  const Algorithm& algorithm = algorithm_numbered(signature.algorithm);
  return std::string{name_of(algorithm.collective)} + " of " + std::to_string(size) + " bytes (" +
         (op.empty() ? "" : op + ", ") + std::string{algorithm.name} + ")";
}

std::string on_rank(const CollectiveRequest& request, Rank rank) {
  return " on rank " + std::to_string(request.communicator->position_of(rank));
}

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

[[gnu::noinline]] Error mismatch_error(const CollectiveRequest& request, const Label& theirs,
                                       std::size_t expected) {
  if (!request.program->schedule_name.empty()) {
    return {Fault::mismatch,
            "the ranks disagree on a schedule's name, steps, items or op: " + describe(request) +
                " has no place for a message of " + std::to_string(theirs.size) + " bytes from " +
                describe_call(theirs.signature, theirs.size) + on_rank(request, theirs.sender)};
  }
  const char* subject = theirs.size != expected ? "the size" : "the collective, its root, its op or its type";
  return {Fault::mismatch, std::string{"the ranks disagree on "} + subject + ": " +
                               describe_call(request.program->signature, expected) +
                               on_rank(request, request.communicator->self) + ", but " +
                               describe_call(theirs.signature, theirs.size) +
                               on_rank(request, theirs.sender)};
}

std::string describe(const CollectiveRequest& request) {
  return describe_call(request.program->signature, request.program->size, request.program->schedule_name) +
         on_rank(request, request.communicator->self);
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
      break;
  }
  return MPI_ERR_OTHER;
}

}  // namespace hnbc::detail
