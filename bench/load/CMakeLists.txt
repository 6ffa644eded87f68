cistern_add_library(cistern_load PUBLIC cistern_cli PRIVATE cistern_proto)
cistern_add_program(cistern-bench main.cc cistern_load)
