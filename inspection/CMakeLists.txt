hnbc_layer(inspection
  SOURCES dot.cpp drawing.cpp explanation.cpp lane_layout.cpp lanes.cpp one_rank.cpp reasons.cpp scenario.cpp
          seating.cpp sweep.cpp words.cpp
  USES hnbc_schedules hnbc_joined_plans hnbc_verifier)
# It mostly writes text, which is not worth the compile time of more.
target_compile_options(hnbc_inspection PRIVATE -O1)
