hnbc_layer(operands
  SOURCES datatype.cpp flatten.cpp kernels.cpp layout.cpp mpi_op.cpp predefined_types.cpp copy.cpp
          stages.cpp type_contents.cpp type_map.cpp type_pin.cpp
  USES MPI::MPI_CXX hwy::hwy Boost::headers)

# Highway includes these once for each instruction set.
set_source_files_properties(copy.cpp kernels.cpp stages.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Every processor that matters has SSE4 or better, and each further target costs compile time.
# Arm gets NEON: the kernels tell a short vector from a full one by its type, and SVE's all have the same.
target_compile_definitions(hnbc_operands PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")

# A result's bits must not depend on which loop computed it. So nothing may be fused into a multiply-add or
# assume that NaNs are absent, whatever flags the build adds, and the short scalar tails stay scalar.
set_source_files_properties(kernels.cpp stages.cpp PROPERTIES
  COMPILE_OPTIONS "-fno-fast-math;-ffp-contract=off;-fno-tree-vectorize;-fno-tree-slp-vectorize")
