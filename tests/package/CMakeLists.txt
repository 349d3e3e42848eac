# package_test(<way> [VAR=value ...]) uses hnbc from a project outside the checkout; see ./check.
function(package_test way)
  add_test(NAME package.${way} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/check ${way})
  set(env ${hnbc_mpi_env} SOURCE=${PROJECT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR} VERSION=${PROJECT_VERSION}
    CMAKE=${CMAKE_COMMAND} CMAKE_GENERATOR=${CMAKE_GENERATOR} CXX=${CMAKE_CXX_COMPILER}
    MPICXX=${MPI_CXX_COMPILER} LAUNCHER=${MPIEXEC_EXECUTABLE} ${ARGN})
  set_tests_properties(package.${way} PROPERTIES TIMEOUT 600 PROCESSORS 2 LABELS package ENVIRONMENT "${env}")
endfunction()

package_test(find_package)
package_test(pkg_config)
if(HNBC_MPI_INDEPENDENT_TESTS)
  package_test(fetch_content)
endif()

if(other_wrapper)
  package_test(other_mpi OTHER_MPICXX=${other_wrapper})
endif()
