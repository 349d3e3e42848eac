#pragma once

#include <dlfcn.h>
#include <mpi.h>

#include <utility>

#include "engine/topology/cores.hpp"

namespace hnbc::detail {

/// Answers how many things it advanced.
using MpiHook = int (*)();

/// Where ranks outnumber cores, Open MPI yields in each test whose hooks report no work, even if it has just
/// received what was tested for. hnbc yields by itself there, so while this is set its hook reports work.
inline thread_local bool mpi_must_not_yield = false;

/// Sets that for as long as it lives, if cores are shared.
class KeepCore {
 public:
  explicit KeepCore(Cores cores) : before_{std::exchange(mpi_must_not_yield, cores == Cores::shared)} {}
  KeepCore(const KeepCore&) = delete;
  KeepCore& operator=(const KeepCore&) = delete;
  ~KeepCore() { mpi_must_not_yield = before_; }

 private:
  bool before_;
};

#if defined(OPEN_MPI)
/// Open MPI runs its progress callbacks inside every call that blocks or tests. Their registry belongs to
/// a library that libmpi loads and that programs do not link, so it is found by name.
inline void call_opal(const char* function, MpiHook hook) {
  if (void* found = dlsym(RTLD_DEFAULT, function)) reinterpret_cast<int (*)(MpiHook)>(found)(hook);
}
inline void add_mpi_hook(MpiHook hook) { call_opal("opal_progress_register", hook); }
inline void remove_mpi_hook(MpiHook hook) { call_opal("opal_progress_unregister", hook); }
#else
/// MPICH has no such hook. It polls the requests from to_mpi() instead.
inline void add_mpi_hook(MpiHook /*hook*/) {}
inline void remove_mpi_hook(MpiHook /*hook*/) {}
#endif

}  // namespace hnbc::detail
