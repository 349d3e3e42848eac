hnbc_layer(schedules
  SOURCES algorithm.cpp arguments.cpp builder.cpp fusion.cpp group.cpp hazards.cpp hierarchy.cpp lowering.cpp
          plan_cache.cpp problem.cpp selection.cpp
  USES Boost::headers)

# The verifier is a library of its own, so that programs which only run plans do not carry it.
add_library(hnbc_verifier STATIC EXCLUDE_FROM_ALL
  verifier/contract.cpp verifier/machine.cpp verifier/races.cpp verifier/rejection.cpp verifier/structure.cpp
  verifier/terms.cpp verifier/verifier.cpp)
hnbc_configure(hnbc_verifier)
target_link_libraries(hnbc_verifier PUBLIC hnbc_schedules)
