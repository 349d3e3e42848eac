# Checks that LIBRARY defines no name of MPI's, and so cannot stand between a program and its MPI library.
execute_process(COMMAND ${NM} --dynamic --defined-only ${LIBRARY} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(TOUPPER "${symbols}" symbols)
string(REGEX MATCHALL " P?MPIX?_[A-Z0-9_]+" found "${symbols}")
if(found OR NOT symbols MATCHES "HNBC")
  message(FATAL_ERROR "${LIBRARY} must define hnbc's names and none of MPI's:${found}")
endif()
