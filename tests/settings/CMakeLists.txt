# The readers of the settings and of the tuning file, which need no MPI job.
add_executable(tuning_test reader_limits_test.cpp tuning_test.cpp)
hnbc_configure(tuning_test)
target_compile_definitions(tuning_test PRIVATE TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(tuning_test PRIVATE hnbc_engine GTest::gtest_main)
add_test(NAME tuning COMMAND tuning_test)
set_tests_properties(tuning PROPERTIES TIMEOUT 60)
