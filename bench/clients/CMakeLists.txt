cistern_add_program(cistern-client-bench cpp/main.cc cistern::client cistern::proto)
