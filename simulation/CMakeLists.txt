pkg_check_modules(simgrid REQUIRED IMPORTED_TARGET simgrid>=3.32)

hnbc_layer(simulation
  SOURCES contest.cpp fabric.cpp job.cpp libraries.cpp player.cpp
  USES hnbc_schedules hnbc_joined_plans PkgConfig::simgrid)

add_executable(hnbc_simulate main.cpp)
hnbc_configure(hnbc_simulate)
target_link_libraries(hnbc_simulate PRIVATE hnbc_simulation hnbc_schedules)
