# scripts/lint reads this in as CMAKE_PROJECT_INCLUDE. clang-tidy takes seconds for the system's headers in each
# unit, however short, so here several targets share one. The build that results is only read, and would not link.

# hnbc_lint_together(<target> <other>...) moves the others' sources into the target's unit. Names in their
# anonymous namespaces must differ, and at most one may have a main().
function(hnbc_lint_together target)
  foreach(other ${ARGN})
    if(NOT TARGET ${target} OR NOT TARGET ${other})
      continue()
    endif()
    get_target_property(folder ${other} SOURCE_DIR)
    get_target_property(sources ${other} SOURCES)
    foreach(source ${sources})
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder} NORMALIZE)
      target_sources(${target} PRIVATE ${source})
    endforeach()
    target_include_directories(${target} PRIVATE $<TARGET_PROPERTY:${other},INCLUDE_DIRECTORIES>)
    target_compile_definitions(${target} PRIVATE $<TARGET_PROPERTY:${other},COMPILE_DEFINITIONS>)
    set_target_properties(${other} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endforeach()
endfunction()

function(hnbc_lint_batches)
  hnbc_lint_together(engine_test custom_test engine_finalize_test engine_memory_test engine_threads_test engine_transport_test)
  hnbc_lint_together(collectives_test collectives_arithmetic_test collectives_jobs_test collectives_large_test
    collectives_memory_test collectives_sandbox_test engine_killed_rank machine_test surroundings_test)
  hnbc_lint_together(hnbc_engine_fixture hnbc_collectives_fixture hnbc_test_support)
  hnbc_lint_together(harness_test hnbc_fake_mpi hnbc_fibers)
  hnbc_lint_together(gpu_test gpu_memory diagnosis_test)
  hnbc_lint_together(operands_test requests_test tuning_test)
  hnbc_lint_together(hnbc_racer hnbc_cases)
endfunction()

cmake_language(DEFER CALL hnbc_lint_batches)
