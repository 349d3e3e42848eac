#pragma once

#include <dlfcn.h>
#include <mpi.h>
#if OMPI_MAJOR_VERSION == 4
#include <mpi-ext.h>
#define PERSISTENT(Name) MPIX_##Name##_init
#else
#define PERSISTENT(Name) MPI_##Name##_init
#endif

namespace hnbc::bench {

/// Past the drop-in, if that is preloaded.
inline void* library_function(const char* name) {
  Dl_info library{};
  dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_library_version"), &library);
  return dlsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
}

[[nodiscard]] inline bool under_drop_in() {
  return library_function("MPI_Init") != dlsym(RTLD_DEFAULT, "MPI_Init");
}

}  // namespace hnbc::bench

/// The MPI library's own function, as in LIBRARY(MPI_Barrier)(comm).
#define LIBRARY(Name)                                                                                       \
  [] {                                                                                                      \
    static const auto function = reinterpret_cast<decltype(&(Name))>(hnbc::bench::library_function(#Name)); \
    return function;                                                                                        \
  }()
