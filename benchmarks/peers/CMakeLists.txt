# scripts/race builds the racers itself, once for each library. These targets keep them compiling and running.
add_executable(hnbc_racer foreign.cpp in_c.cpp racer.cpp)
hnbc_configure(hnbc_racer)
target_link_libraries(hnbc_racer PRIVATE hnbc_cases)

add_library(hnbc_racer_in_cpp OBJECT in_cpp.cpp)
hnbc_configure(hnbc_racer_in_cpp)
target_link_libraries(hnbc_racer_in_cpp PRIVATE hnbc::hnbc)

find_path(tqdm_package tqdm/__init__.py PATHS /usr/lib/python3/dist-packages NO_DEFAULT_PATH NO_CACHE)
if(tqdm_package)
  add_test(NAME race_smoke
    COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/race.py
            headline/allreduce/1KiB datatypes/gather/512B/nested changing/scatter/8B/roots in_flight/scan/8B/32
            --rounds 1 --turn 0.1 --patience 120 --out ${CMAKE_CURRENT_BINARY_DIR}/results
            --smoke ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:hnbc_racer> $<TARGET_FILE:hnbc_mpi>)
  set_tests_properties(race_smoke PROPERTIES TIMEOUT 300 PROCESSORS 2)
endif()
