cistern_add_library(cistern_base PUBLIC cistern_pool spdlog::spdlog PRIVATE cistern_asio)
