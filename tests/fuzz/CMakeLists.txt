# scripts/fuzz builds and runs these. Each has only the sources that it tries, instrumented for coverage.
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)

function(fuzzed_sources target folder)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/${folder}/ OUTPUT_VARIABLE sources)
  add_library(${target} OBJECT ${sources})
  hnbc_configure(${target})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(${target} PUBLIC ${sanitizers} -gline-tables-only -fno-omit-frame-pointer)
  target_link_libraries(${target} PUBLIC MPI::MPI_CXX Boost::headers)
  # What a fuzzer never reaches may call the rest of the library, which is not there. Clang 14's sanitizers
  # cannot start in a position-independent program where the kernel has 32 random bits in its addresses.
  target_link_options(${target} PUBLIC ${sanitizers} LINKER:--unresolved-symbols=ignore-in-object-files -no-pie)
endfunction()

function(fuzzer name)
  add_executable(fuzz_${name} ${name}_fuzzer.cpp)
  hnbc_configure(fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
endfunction()

fuzzed_sources(fuzzed_flattener operands copy.cpp flatten.cpp layout.cpp predefined_types.cpp type_contents.cpp type_map.cpp)
set_source_files_properties(${PROJECT_SOURCE_DIR}/operands/copy.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS HWY_COMPILE_ONLY_STATIC)
target_compile_options(fuzzed_flattener PUBLIC -O1)
fuzzer(datatype fuzzed_flattener hwy::hwy)
target_sources(fuzz_datatype PRIVATE ../sanitize/mpi_leaks.cpp)

fuzzed_sources(fuzzed_readers engine/settings environment.cpp settings.cpp tuning_file.cpp typed_names.cpp)
target_link_libraries(fuzzed_readers PRIVATE nlohmann_json::nlohmann_json)
fuzzer(settings fuzzed_readers hnbc_schedules)
fuzzer(tuning fuzzed_readers hnbc_schedules)
