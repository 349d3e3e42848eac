add_executable(operands_test datatype_test.cpp half_test.cpp kernels_test.cpp layout_test.cpp mpi_op_test.cpp)
hnbc_configure(operands_test)
target_link_libraries(operands_test PRIVATE hnbc_operands hnbc_test_support)
# The expected values are compared bit for bit, so they must not come from fused multiply-adds.
target_compile_options(operands_test PRIVATE -O1 -ffp-contract=off)

hnbc_mpi_test(operands operands_test RANKS 1 ENV TEST_THREADS=1)
