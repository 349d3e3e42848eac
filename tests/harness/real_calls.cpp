#include "real_calls.hpp"

#include <algorithm>

#include "interception.hpp"

namespace hnbc::test::fake {
namespace {

std::ptrdiff_t held = 0;

template <auto function, int change>
constexpr auto counted = [](auto... arguments) { return held += change, function(arguments...); };

}  // namespace

std::ptrdiff_t real_handles() { return held; }

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)

/// Like REAL, for a function that hands out or takes back a handle.
#define REAL_COUNTED(name, arity, change)              \
  extern "C" decltype(PMPI_##name) __real_PMPI_##name; \
  INTERCEPT(name, arity, (counted<__real_PMPI_##name, change>))

REAL(Finalized, 1)
REAL(Grequest_complete, 1)
REAL(Grequest_start, 5)
REAL(Initialized, 1)
REAL(Op_commutative, 2)
REAL(Reduce_local, 5)
REAL(Type_commit, 1)
REAL(Type_get_attr, 4)
REAL(Type_get_envelope, 5)
REAL(Type_get_extent_x, 3)
REAL(Type_set_attr, 3)
REAL(Type_size_x, 2)
REAL_COUNTED(Recv_init, 7, 1)
REAL_COUNTED(Request_free, 1, -1)
REAL_COUNTED(Type_contiguous, 3, 1)
REAL_COUNTED(Type_create_keyval, 4, 1)
REAL_COUNTED(Type_free_keyval, 1, -1)

// From MPI 4 on, hnbc gets the parts of a datatype from a function that is not counted here.
REAL_COUNTED(Type_free, 1, MPI_VERSION < 4 ? -1 : 0)

extern "C" decltype(PMPI_Type_get_contents) __real_PMPI_Type_get_contents;
FAKE(Type_get_contents, (MPI_Datatype type, int integer_count, int address_count, int type_count,
                         int* integers, MPI_Aint* addresses, MPI_Datatype* types)) {
  const int code = __real_PMPI_Type_get_contents(type, integer_count, address_count, type_count, integers,
                                                 addresses, types);
  held += std::count_if(types, types + type_count, [](MPI_Datatype part) {
    int unused = 0;
    int combiner = 0;
    PMPI_Type_get_envelope(part, &unused, &unused, &unused, &combiner);
    return combiner != MPI_COMBINER_NAMED;
  });
  return code;
}

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION <= 5
using GetArgs = int(MPI_Datatype, int, int*, int*, int*, MPI_Aint*, int*, MPI_Datatype*, int*);
extern "C" GetArgs __real_ompi_datatype_get_args;
STAND_IN(int, ompi_datatype_get_args,
         (BOOST_PP_ENUM(9, INTERCEPTED_PARAMETER, __real_ompi_datatype_get_args))) {
  return hands_out_copies_of_types ? MPI_ERR_INTERN
                                   : __real_ompi_datatype_get_args(BOOST_PP_ENUM_PARAMS(9, a));
}
#endif

FAKE(Query_thread, (int* level)) {
  return *level = current_job().threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, MPI_SUCCESS;
}

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace hnbc::test::fake
