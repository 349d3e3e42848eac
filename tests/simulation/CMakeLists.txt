add_executable(simulation_test simulation_test.cpp)
hnbc_configure(simulation_test)
target_link_libraries(simulation_test PRIVATE hnbc_simulation hnbc_verifier hnbc_schedules GTest::gtest_main)

add_test(NAME simulation COMMAND simulation_test)
add_test(NAME simulation_table COMMAND hnbc_simulate --nodes 4 --node-ranks 2 --bytes 8 --bytes 100000)
set_tests_properties(simulation simulation_table PROPERTIES TIMEOUT 60)
set_tests_properties(simulation_table PROPERTIES PASS_REGULAR_EXPRESSION "dragonfly: at most.*speed over libnbc: [0-9]")
