# yaml-cpp's target gained its namespace in version 0.8.
cistern_add_library(cistern_config PUBLIC cistern_logging cistern_redis
                    PRIVATE CLI11::CLI11 $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
target_compile_definitions(cistern_config PRIVATE CISTERN_VERSION_TEXT="${PROJECT_VERSION}")
# CLI11 is slow to compile, and one file needs it.
set_source_files_properties(command_line.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# For scripts/generate-chart-schema; it is not installed.
cistern_add_program(cistern-config-outline outline_main.cc cistern_config)
