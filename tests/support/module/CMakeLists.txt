# Loaded by redis-server, which has no sanitizer's runtime.
add_library(cistern_test_module MODULE later_commands.cc)
cistern_configure_target(cistern_test_module)
target_compile_options(cistern_test_module PRIVATE -fno-sanitize=all)
target_link_options(cistern_test_module PRIVATE -fno-sanitize=all)
set_target_properties(cistern_test_module PROPERTIES PREFIX "" OUTPUT_NAME later-commands
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
