add_executable(schedules_test
  algorithms_test.cpp builder_test.cpp fusion_property_test.cpp lowering_test.cpp plan_cache_test.cpp
  selection_test.cpp verifier_test.cpp)
hnbc_configure(schedules_test)
target_link_libraries(schedules_test PRIVATE hnbc_schedules hnbc_verifier GTest::gtest_main)

add_test(NAME schedules COMMAND schedules_test)
set_tests_properties(schedules PROPERTIES TIMEOUT 600)
