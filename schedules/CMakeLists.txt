hnbc_layer(schedules
  SOURCES algorithm.cpp builder.cpp fusion.cpp group.cpp hazards.cpp lowering.cpp plan_cache.cpp problem.cpp
          selection.cpp
  USES Boost::headers)
