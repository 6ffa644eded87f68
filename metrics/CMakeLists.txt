cistern_add_library(cistern_metrics PUBLIC cistern_cache PRIVATE cistern_asio prometheus-cpp::core)
