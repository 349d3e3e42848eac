find_package(GTest REQUIRED)

add_subdirectory(schedules)
add_subdirectory(operands)
add_subdirectory(requests)
add_subdirectory(engine)
