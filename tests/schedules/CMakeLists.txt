add_executable(schedules_test
  algorithms_test.cpp associations_test.cpp builder_test.cpp calls.cpp contracts_test.cpp fusion_property_test.cpp
  hierarchy_test.cpp lowering_test.cpp plan_cache_test.cpp selected_plans_test.cpp selection_test.cpp traffic_test.cpp
  verifier_test.cpp)
hnbc_configure(schedules_test)
target_compile_definitions(schedules_test PRIVATE HNBC_ALGORITHMS_PAGE="${PROJECT_SOURCE_DIR}/docs/algorithms.md")
# The time goes into the verifier, so optimising the tests themselves would only slow the build.
target_compile_options(schedules_test PRIVATE -O0)
target_link_libraries(schedules_test PRIVATE hnbc_schedules hnbc_verifier hnbc_joined_plans GTest::gtest_main)

add_test(NAME schedules COMMAND schedules_test)
set_tests_properties(schedules PROPERTIES TIMEOUT 600)
