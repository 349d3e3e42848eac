add_executable(requests_test requests_test.cpp)
hnbc_configure(requests_test)
target_link_libraries(requests_test PRIVATE hnbc_requests GTest::gtest_main)

add_test(NAME requests COMMAND requests_test)
set_tests_properties(requests PROPERTIES TIMEOUT 60)
