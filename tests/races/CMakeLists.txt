hnbc_stand_ins(hnbc_threads threads.cpp one_mapping.cpp)
hnbc_inside_program(races_test main.cpp protocol_test.cpp threads_test.cpp)
target_link_libraries(races_test PRIVATE hnbc_fake_mpi hnbc_threads)
# The tests find the words that they weaken inside the engine.
target_compile_options(races_test PRIVATE -fno-access-control)

hnbc_mpi_test(races_protocol races_test RANKS 1 ARGS --gtest_filter=Protocol.*)
hnbc_mpi_test(races_threads races_test RANKS 1 ARGS --gtest_filter=-Protocol.*)

foreach(ordering Stamp CellReceipt ChunkReceipt Offer Lock)
  hnbc_mpi_test(races_weak_${ordering} races_test RANKS 1 ARGS --gtest_filter=*.*${ordering}Orders* ENV TEST_WEAKEN=1)
  set_tests_properties(races_weak_${ordering} PROPERTIES PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race")
endforeach()
