pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)

cistern_add_library(cistern_cli
                    PUBLIC cistern_messages gRPC::grpc++ spdlog::spdlog absl::status absl::strings
                           absl::time
                    PRIVATE cistern_tls CLI11::CLI11 PkgConfig::libedit)
# The one file that sees CLI11, which is slow to compile.
set_source_files_properties(command_line.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_DEFINITIONS CISTERN_VERSION="${PROJECT_VERSION}")

cistern_add_program(cisternctl main.cc cistern_cli)
