hnbc_layer(requests
  SOURCES pool.cpp
  USES hnbc_schedules hnbc_operands Boost::headers)
