# The installed package: library, headers, and descriptions for CMake and pkg-config. It can be moved.

include(CMakePackageConfigHelpers)
set(generated ${PROJECT_BINARY_DIR}/package)

# The library has to find an MPI that lives outside the loader's path.
set_target_properties(hnbc hnbc_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS hnbc hnbc_mpi EXPORT hnbcTargets)
install(DIRECTORY include/hnbc TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/hnbc)

hnbc_mpi_series(mpi_series)
configure_file(cmake/hnbcConfig.cmake.in ${generated}/hnbcConfig.cmake @ONLY)
write_basic_package_version_file(${generated}/hnbcConfigVersion.cmake COMPATIBILITY SameMinorVersion)
set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/hnbc)
install(EXPORT hnbcTargets NAMESPACE hnbc:: DESTINATION ${config_dir})
install(FILES ${generated}/hnbcConfig.cmake ${generated}/hnbcConfigVersion.cmake cmake/MpiChoice.cmake
  DESTINATION ${config_dir})

# MPI's flags are spelt out: not every MPI has a .pc file, and their names vary.
list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_includes)
list(TRANSFORM MPI_CXX_COMPILE_DEFINITIONS PREPEND -D OUTPUT_VARIABLE mpi_definitions)
string(JOIN " " mpi_cflags ${mpi_includes} ${mpi_definitions} ${MPI_CXX_COMPILE_OPTIONS})
string(JOIN " " mpi_libs ${MPI_CXX_LINK_FLAGS} ${MPI_CXX_LIBRARIES})
file(RELATIVE_PATH pc_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX}/)
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_PREFIX}/ ${CMAKE_INSTALL_FULL_INCLUDEDIR})
string(REGEX REPLACE "/$" "" pc_prefix "${pc_prefix}")
configure_file(cmake/hnbc.pc.in ${generated}/hnbc.pc @ONLY)
install(FILES ${generated}/hnbc.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
