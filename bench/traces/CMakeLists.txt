pkg_check_modules(lzma REQUIRED IMPORTED_TARGET liblzma)

cistern_add_library(cistern_traces PUBLIC cistern_cache PRIVATE PkgConfig::lzma)
cistern_add_program(cistern-replay main.cc cistern_traces CLI11::CLI11 spdlog::spdlog)
