cistern_add_program(cistern-example main.cc cistern::client)
