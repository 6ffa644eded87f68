cistern_add_library(cistern_pool PUBLIC absl::any_invocable absl::flat_hash_map absl::node_hash_map
                    absl::status absl::statusor absl::strings absl::time Threads::Threads)
add_library(cistern::pool ALIAS cistern_pool)
