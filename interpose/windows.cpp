// One-sided synchronisation that keeps collectives advancing, for a library that does not poll hnbc.

#include <mpi.h>

#include <atomic>
#include <memory>

#include "hnbc/reductions.hpp"
#include "interpose/meetings.hpp"
#include "interpose/progress.hpp"

#if !defined(OPEN_MPI)

namespace hnbc::interpose {
namespace {

/// The attribute of a window whose processes all belong to this job.
struct Window {
  PersistentRequest barrier;
  Topic posts;
};

int window_key() {
  static const int key = [] {
    const auto destroy = [](MPI_Win /*window*/, int /*key*/, void* state, void* /*extra*/) {
      return delete static_cast<Window*>(state), int{MPI_SUCCESS};
    };
    int made = MPI_KEYVAL_INVALID;
    detail::check_mpi(PMPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, destroy, &made, nullptr),
                      "MPI_Win_create_keyval");
    return made;
  }();
  return key;
}

template <class Library>
int make_window(MPI_Comm comm, const MPI_Win* made, Library library) {
  static std::atomic<std::size_t> unused_number;
  std::unique_ptr<Window> window;
  as_a_precaution([&](Service& service) {
    if (!service.if_covered(comm, [](const detail::Communicator& /*members*/) {})) return;
    const std::size_t number = iallreduce(unused_number.load(), max, comm).get();
    unused_number = number + 1;
    window = std::make_unique<Window>(Window{barrier_init(comm), {Topic::Kind::window, number}});
  });
  const int code = library();
  if (code != MPI_SUCCESS || !window) return code;
  return PMPI_Win_set_attr(*made, window_key(), window.release());
}

template <class Action>
void with_window(MPI_Win handle, Action action) noexcept {
  as_a_precaution([&](Service& /*service*/) {
    Window* window = nullptr;
    int found = 0;
    if (handle != MPI_WIN_NULL) PMPI_Win_get_attr(handle, window_key(), &window, &found);
    if (found != 0) action(*window);
  });
}

void await_window(MPI_Win handle) noexcept {
  with_window(handle, [](Window& window) { window.barrier.start(), window.barrier.wait(); });
}

/// MPI_Win_start blocks until its targets have posted, so they say when they have. MPI_MODE_NOCHECK is given
/// at both ends or at neither.
void with_each_partner(MPI_Group group, int assertions, MPI_Win handle,
                       void (Topic::*step)(WorldRank) const) noexcept {
  if ((assertions & MPI_MODE_NOCHECK) != 0) return;
  with_window(handle, [&](const Window& window) {
    for (const WorldRank partner : world_ranks_of(group).value_or(std::vector<WorldRank>{}))
      (window.posts.*step)(partner);
  });
}

}  // namespace
}  // namespace hnbc::interpose

using namespace hnbc::interpose;

#define HNBC_WINDOW_MAKER(Name, arity, comm, window)                                             \
  HNBC_DEFINE(Name, arity) {                                                                     \
    return make_window(comm, window, [&] { return HNBC_LIBRARY(Name)(HNBC_ARGUMENTS(arity)); }); \
  }

HNBC_WINDOW_MAKER(MPI_Win_create, 6, a4, a5)
HNBC_WINDOW_MAKER(MPI_Win_allocate, 6, a3, a5)
HNBC_WINDOW_MAKER(MPI_Win_allocate_shared, 6, a3, a5)
HNBC_WINDOW_MAKER(MPI_Win_create_dynamic, 3, a1, a2)
#if MPI_VERSION >= 4
HNBC_WINDOW_MAKER(MPI_Win_create_c, 6, a4, a5)
HNBC_WINDOW_MAKER(MPI_Win_allocate_c, 6, a3, a5)
HNBC_WINDOW_MAKER(MPI_Win_allocate_shared_c, 6, a3, a5)
#endif

HNBC_PRECEDED(MPI_Win_fence, 2, await_window(a1))
HNBC_PRECEDED(MPI_Win_set_info, 2, await_window(a0))
HNBC_PRECEDED(MPI_Win_free, 1, await_window(a0 == nullptr ? MPI_WIN_NULL : *a0))

HNBC_DEFINE(MPI_Win_post, 3) {
  const int code = HNBC_LIBRARY(MPI_Win_post)(a0, a1, a2);
  if (code == MPI_SUCCESS) with_each_partner(a0, a1, a2, &Topic::tell);
  return code;
}
HNBC_DEFINE(MPI_Win_start, 3) {
  const Meeting meeting;
  with_each_partner(a0, a1, a2, &Topic::await);
  return HNBC_LIBRARY(MPI_Win_start)(a0, a1, a2);
}
HNBC_DEFINE(MPI_Win_wait, 1) {
  return poll_or_block([&](int& done) { return HNBC_LIBRARY(MPI_Win_test)(a0, &done); },
                       [&] { return HNBC_LIBRARY(MPI_Win_wait)(a0); });
}

// Programs repeat these while they wait for a word in a window to change.
HNBC_POLLING(MPI_Win_test, 2)
HNBC_POLLING(MPI_Win_sync, 1)
HNBC_POLLING(MPI_Win_flush, 2)
HNBC_POLLING(MPI_Win_flush_all, 1)
HNBC_POLLING(MPI_Win_flush_local, 2)
HNBC_POLLING(MPI_Win_flush_local_all, 1)
HNBC_POLLING(MPI_Win_unlock, 2)
HNBC_POLLING(MPI_Win_unlock_all, 1)

#endif
