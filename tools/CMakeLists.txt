find_package(CLI11 2.1 REQUIRED)

hnbc_layer(tools
  SOURCES contest.cpp doctor.cpp drop_in.cpp graphviz.cpp inspect.cpp main.cpp names.cpp run.cpp tune.cpp tuning_output.cpp
  USES hnbc_engine hnbc_inspection CLI11::CLI11)
# Nothing in it is hot, and CLI11 takes long to optimise.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(hnbc_command)
hnbc_configure(hnbc_command)
target_link_libraries(hnbc_command PRIVATE hnbc_tools)
add_dependencies(hnbc_command hnbc_mpi)
set_target_properties(hnbc_command PROPERTIES OUTPUT_NAME hnbc INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS hnbc_command)

# The command finds the drop-in from where it is itself, so that the package can be moved.
file(RELATIVE_PATH installed ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/libhnbc_mpi.so)
set_source_files_properties(drop_in.cpp PROPERTIES COMPILE_DEFINITIONS
  "HNBC_INSTALLED_DROP_IN=\"${installed}\";HNBC_BUILT_DROP_IN=\"$<PATH:RELATIVE_PATH,$<TARGET_FILE:hnbc_mpi>,$<TARGET_FILE_DIR:hnbc_command>>\"")
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS HNBC_VERSION="${PROJECT_VERSION}")
