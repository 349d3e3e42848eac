#include "interpose/service.hpp"

#include <cstdio>
#include <cstdlib>

#include "engine/errors.hpp"
#include "engine/library/last_words.hpp"
#include "engine/registry.hpp"
#include "interpose/gpu.hpp"
#include "interpose/right_mpi.hpp"
#include "interpose/symbols.hpp"
#include "operands/in_finalize.hpp"

namespace hnbc::interpose {
namespace {

using detail::check_mpi;

bool is_first_rank() { return detail::rank_in(MPI_COMM_WORLD) == 0; }

bool any_rank_may_pass_gpu_memory() {
  int may = mpi_takes_memory_that_hnbc_cannot() ? 1 : 0;
  check_mpi(HNBC_LIBRARY(MPI_Allreduce)(MPI_IN_PLACE, &may, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD),
            "MPI_Allreduce");
  return may != 0;
}

/// A profiler behind the drop-in would miss most calls without a word.
void warn_of_hidden_profiler() {
  for (const char* symbol : {"MPI_Init", "MPI_Init_thread", "MPI_Finalize"}) {
    const std::string behind = shared_object_of(next_definition(symbol));
    if (behind == shared_object_of(next_definition("PMPI_Init"))) continue;
    std::fprintf(stderr,
                 "hnbc: %s comes after libhnbc_mpi.so and misses the calls that it takes; put it first in "
                 "LD_PRELOAD\n",
                 behind.c_str());
    return;
  }
}

/// A program that knows nothing of the progress thread cannot ask for the level that it needs.
bool needs_more_threads() noexcept {
  try {
    return detail::Settings::read(detail::this_environment()).progress_thread;
  } catch (const std::exception&) {
    return false;  // the service reads them again, and says what is wrong
  }
}

template <class Init>
int with_service(Init init) {
  stop_under_wrong_mpi();
  const int code = init();
  if (code == MPI_SUCCESS && Service::running() == nullptr) Service::open();
  return code;
}

}  // namespace

Service::Service()
    : threads{detail::threads_allowed()},
      settings{detail::Settings::agree(MPI_COMM_WORLD)},
      gpu_memory{!settings.disabled.all() && any_rank_may_pass_gpu_memory()} {
  MPI_Request none = MPI_REQUEST_NULL;
  check_mpi(HNBC_LIBRARY(MPI_Wait)(&none, &empty_status), "MPI_Wait");
  if (is_first_rank()) warn_of_hidden_profiler();
  if (gpu_memory && is_first_rank()) {
    std::fputs(
        "hnbc: standing aside, since this job's MPI library takes GPU memory of a kind that this build of "
        "hnbc does not\n",
        stderr);
  }
  if (!gpu_memory && !settings.disabled.all()) {
    core = engine_.emplace(MPI_COMM_WORLD, EngineOptions{.agreed = &settings}).core();
    core->communicators.see_every_free();
    core->stay_attentive();
    if (!library_polls) world = detail::OwnedComm::all_of(MPI_COMM_WORLD);
  }
  // Callbacks run in reverse order: this one after all of the program's, and before the engine's own.
  detail::call_in_finalize(on_finalize);
}

void Service::close() {
  tickets.close();
  engine_.reset();
  if (!settings.report || !is_first_rank()) return;
  std::fputs(((core == nullptr ? detail::report_heading(0) : "") + handed_over.text()).c_str(), stderr);
}

void Service::open() {
  try {
    instance = new Service;
  } catch (...) {
    const Error error = detail::current_error();
    // All ranks have the same error about a setting, and the first one's abort ends the others.
    if (error.fault() == Fault::setting && !is_first_rank()) HNBC_LIBRARY(MPI_Barrier)(MPI_COMM_WORLD);
    std::fprintf(stderr, "%s\n", error.what());
    detail::let_stderr_be_read();
    PMPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
}

int Service::on_finalize(MPI_Comm /*comm*/, int /*key*/, void* /*attribute*/, void* /*state*/) {
  try {
    const std::unique_ptr<Service> service{std::exchange(instance, nullptr)};
    service->close();
    return MPI_SUCCESS;
  } catch (...) {
    return announce_error();
  }
}

int Service::announce_error() noexcept {
  const Error error = detail::current_error();
  std::fprintf(stderr, "%s\n", error.what());
  return detail::mpi_class_of(error.fault());
}

int Service::raise(const Blame& blame, int error_class) {
  detail::let_stderr_be_read();
  if (blame.handler) {
    own.call(blame.handler, error_class);
  } else {
    PMPI_Comm_call_errhandler(blame.comm, error_class);
  }
  return error_class;
}

}  // namespace hnbc::interpose

HNBC_DEFINE(MPI_Init, 2) {
  return hnbc::interpose::with_service([&] {
    int provided = 0;
    return hnbc::interpose::needs_more_threads()
               ? HNBC_LIBRARY(MPI_Init_thread)(a0, a1, MPI_THREAD_MULTIPLE, &provided)
               : HNBC_LIBRARY(MPI_Init)(a0, a1);
  });
}

HNBC_DEFINE(MPI_Init_thread, 4) {
  return hnbc::interpose::with_service([&] {
    return HNBC_LIBRARY(MPI_Init_thread)(
        a0, a1, hnbc::interpose::needs_more_threads() ? MPI_THREAD_MULTIPLE : a2, a3);
  });
}
