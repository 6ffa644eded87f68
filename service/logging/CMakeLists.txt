cistern_add_library(cistern_logging PUBLIC absl::status absl::statusor absl::strings absl::time
                    spdlog::spdlog PRIVATE cistern_pool)
