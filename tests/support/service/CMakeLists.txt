cistern_add_library(cistern_test_service PUBLIC cistern_test_support cistern_proto GTest::gmock
                    absl::strings)
foreach(program cistern cisternctl cistern-bench)
  if(TARGET ${program})
    add_dependencies(cistern_test_service ${program})
  endif()
endforeach()
