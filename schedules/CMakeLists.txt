hnbc_layer(schedules
  SOURCES algorithm.cpp arguments.cpp builder.cpp collectives.cpp fusion.cpp group.cpp hazards.cpp hierarchy.cpp
          lowering.cpp plan_cache.cpp problem.cpp selection.cpp
          custom/built_in.cpp custom/grid.cpp custom/recipe.cpp custom/recorder.cpp custom/user_builder.cpp
          custom/user_collectives.cpp
  USES Boost::headers)

# The verifier is a library of its own, so that programs which only run plans do not carry it. Its names are
# in an inline namespace, since the engine has a Call and a Fold too, and one program may link both.
add_library(hnbc_verifier STATIC EXCLUDE_FROM_ALL
  verifier/contract.cpp verifier/hierarchies.cpp verifier/machine.cpp verifier/races.cpp verifier/rejection.cpp
  verifier/samples.cpp verifier/structure.cpp verifier/terms.cpp verifier/verifier.cpp)
hnbc_configure(hnbc_verifier)
target_link_libraries(hnbc_verifier PUBLIC hnbc_schedules)

# hnbc::verify(), which brings the verifier into the shared library.
add_library(hnbc_public_verifier OBJECT custom/dues.cpp custom/pairings.cpp custom/verify_script.cpp)
hnbc_configure(hnbc_public_verifier)
target_link_libraries(hnbc_public_verifier PUBLIC hnbc_verifier)
set_target_properties(hnbc_verifier hnbc_public_verifier PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# Likewise for looking at all ranks' plans together.
add_library(hnbc_joined_plans STATIC EXCLUDE_FROM_ALL joined_plans.cpp traffic.cpp)
hnbc_configure(hnbc_joined_plans)
target_link_libraries(hnbc_joined_plans PUBLIC hnbc_schedules)
