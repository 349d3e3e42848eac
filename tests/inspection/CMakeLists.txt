add_executable(inspection_test inspection_test.cpp)
hnbc_configure(inspection_test)
target_compile_options(inspection_test PRIVATE -O0)
target_link_libraries(inspection_test PRIVATE hnbc_inspection GTest::gtest_main)
# For the engine's table of collectives, which is only a header.
target_include_directories(inspection_test PRIVATE ${PROJECT_SOURCE_DIR})
add_test(NAME inspection COMMAND inspection_test)
set_tests_properties(inspection PROPERTIES TIMEOUT 300)

set(cases explain arithmetic settings engine refusals verify manual)
find_program(graphviz dot NO_CACHE)
find_program(xmllint xmllint NO_CACHE)
if(graphviz AND xmllint)
  list(APPEND cases draw text)
endif()
foreach(case ${cases})
  add_test(NAME inspection.${case} COMMAND ${CMAKE_COMMAND} -E env ${hnbc_mpi_env}
    PROJECT=${PROJECT_SOURCE_DIR} HNBC=$<TARGET_FILE:hnbc_command> MPIEXEC=${MPIEXEC_EXECUTABLE}
    QUICKSTART=$<TARGET_FILE:quickstart> bash ${CMAKE_CURRENT_SOURCE_DIR}/check ${case})
  set_tests_properties(inspection.${case} PROPERTIES TIMEOUT 300)
endforeach()
