add_executable(operands_test
  datatype_test.cpp kernels_test.cpp layout_test.cpp main.cpp mpi_op_test.cpp ../support/random_datatype.cpp)
hnbc_configure(operands_test)
target_link_libraries(operands_test PRIVATE hnbc_operands GTest::gtest)
# The expected values are compared bit for bit, so they must not come from fused multiply-adds.
target_compile_options(operands_test PRIVATE -O1 -ffp-contract=off)

add_test(NAME operands COMMAND ${MPIEXEC_EXECUTABLE} -n 1 $<TARGET_FILE:operands_test>)
set_tests_properties(operands PROPERTIES
  TIMEOUT 60 ENVIRONMENT "OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1")
