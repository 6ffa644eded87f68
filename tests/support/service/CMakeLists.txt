cistern_add_library(cistern_test_service PUBLIC cistern_test_support cistern_proto GTest::gmock
                    absl::strings)
add_dependencies(cistern_test_service cistern cisternctl cistern_test_module)
