cistern_add_library(cistern_pool PUBLIC absl::any_invocable absl::cord absl::flat_hash_map
                    absl::function_ref absl::hash absl::status absl::statusor
                    absl::str_format absl::strings absl::time Threads::Threads)
add_library(cistern::pool ALIAS cistern_pool)
