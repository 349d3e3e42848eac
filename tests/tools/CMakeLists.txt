# The command's own tests are in tests/inspection, and in tests/interpose/check beside the programs that it runs.
add_executable(tuning_test reader_limits_test.cpp tuning_test.cpp)
hnbc_configure(tuning_test)
target_compile_definitions(tuning_test PRIVATE TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(tuning_test PRIVATE hnbc_engine GTest::gtest_main)
add_test(NAME tuning COMMAND tuning_test)
set_tests_properties(tuning PROPERTIES TIMEOUT 60)
