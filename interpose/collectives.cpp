// MPI's collectives in all their forms, from one line each.

#include <mpi.h>
#if defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

#include <boost/preprocessor/arithmetic/inc.hpp>
#include <boost/preprocessor/cat.hpp>

#include "interpose/serve.hpp"
#include "interpose/symbols.hpp"

using namespace hnbc::interpose;

// clang-format off
/// One form. `read` takes its first `count` arguments, and `serve` takes that call and `...`.
#define HNBC_FORM(Name, arity, serve, name, read, count, ...)                                        \
  HNBC_DEFINE(Name, arity) {                                                                        \
    const Served served = serve(read(Collective::name, HNBC_ARGUMENTS(count)) __VA_OPT__(,) __VA_ARGS__); \
    return served != Served::no ? static_cast<int>(served) : HNBC_LIBRARY(Name)(HNBC_ARGUMENTS(arity)); \
  }

#define HNBC_BLOCKING(Name, name, read, count) HNBC_FORM(Name, count, serve_blocking, name, read, count, )
#define HNBC_NONBLOCKING(Name, name, read, count) \
  HNBC_FORM(Name, BOOST_PP_INC(count), serve_nonblocking, name, read, count, a##count, __builtin_return_address(0))
// An info object can only hold hints, and hnbc takes none.
#define HNBC_PERSISTENT(Name, name, read, count) \
  HNBC_FORM(Name, BOOST_PP_INC(BOOST_PP_INC(count)), serve_persistent, name, read, count, BOOST_PP_CAT(a, BOOST_PP_INC(count)))

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define HNBC_INIT(Name, ...) HNBC_PERSISTENT(MPI_##Name##_init, __VA_ARGS__)
#elif defined(OMPI_HAVE_MPI_EXT_PCOLLREQ)
#define HNBC_INIT(Name, ...) HNBC_PERSISTENT(MPIX_##Name##_init, __VA_ARGS__)
#else
#define HNBC_INIT(Name, ...)
#endif

#define HNBC_INT_FORMS(Name, name, read, count)     \
  HNBC_BLOCKING(MPI_##Name, name, read, count)      \
  HNBC_NONBLOCKING(MPI_I##name, name, read, count)  \
  HNBC_INIT(Name, name, read, count)

#if MPI_VERSION >= 4
#define HNBC_ALL_FORMS(Name, name, read, count)         \
  HNBC_INT_FORMS(Name, name, read, count)               \
  HNBC_BLOCKING(MPI_##Name##_c, name, read, count)      \
  HNBC_NONBLOCKING(MPI_I##name##_c, name, read, count)  \
  HNBC_PERSISTENT(MPI_##Name##_init_c, name, read, count)
#else
#define HNBC_ALL_FORMS HNBC_INT_FORMS
#endif

// Each row names the function that reads the blocking form's arguments, and how many there are.
HNBC_INT_FORMS(Barrier,              barrier,              no_data,          1)
HNBC_ALL_FORMS(Bcast,                bcast,                one_buffer,       5)
HNBC_ALL_FORMS(Reduce,               reduce,               vectors,          7)
HNBC_ALL_FORMS(Allreduce,            allreduce,            vectors,          6)
HNBC_ALL_FORMS(Reduce_scatter,       reduce_scatter,       counted_shares,   6)
HNBC_ALL_FORMS(Reduce_scatter_block, reduce_scatter_block, vectors,          6)
HNBC_ALL_FORMS(Scan,                 scan,                 vectors,          6)
HNBC_ALL_FORMS(Exscan,               exscan,               vectors,          6)
HNBC_ALL_FORMS(Gather,               gather,               equal_blocks,     8)
HNBC_ALL_FORMS(Gatherv,              gatherv,              counted_receive,  9)
HNBC_ALL_FORMS(Scatter,              scatter,              equal_blocks,     8)
HNBC_ALL_FORMS(Scatterv,             scatterv,             counted_send,     9)
HNBC_ALL_FORMS(Allgather,            allgather,            equal_blocks,     7)
HNBC_ALL_FORMS(Allgatherv,           allgatherv,           counted_receive,  8)
HNBC_ALL_FORMS(Alltoall,             alltoall,             equal_blocks,     7)
HNBC_ALL_FORMS(Alltoallv,            alltoallv,            counted_blocks,   9)
HNBC_ALL_FORMS(Alltoallw,            alltoallw,            typed_blocks,     9)
HNBC_ALL_FORMS(Neighbor_allgather,   neighbor_allgather,   equal_blocks,     7)
HNBC_ALL_FORMS(Neighbor_allgatherv,  neighbor_allgatherv,  counted_receive,  8)
HNBC_ALL_FORMS(Neighbor_alltoall,    neighbor_alltoall,    equal_blocks,     7)
HNBC_ALL_FORMS(Neighbor_alltoallv,   neighbor_alltoallv,   counted_blocks,   9)
HNBC_ALL_FORMS(Neighbor_alltoallw,   neighbor_alltoallw,   typed_blocks,     9)
// clang-format on
