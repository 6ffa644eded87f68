cistern_add_library(cistern_redis PUBLIC cistern_base cistern_tls absl::cord absl::inlined_vector
                           spdlog::spdlog
                    PRIVATE cistern_asio PkgConfig::hiredis)
