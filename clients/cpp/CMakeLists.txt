file(GLOB sources CONFIGURE_DEPENDS src/*.cc)
add_library(cistern_client STATIC ${sources})
add_library(cistern::client ALIAS cistern_client)
cistern_configure_target(cistern_client)
target_include_directories(cistern_client PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(cistern_client
  PUBLIC absl::any_invocable absl::function_ref absl::status absl::statusor
  PRIVATE cistern_proto absl::cleanup absl::cord absl::flat_hash_map absl::flat_hash_set
          absl::strings Threads::Threads)

if(CISTERN_BUILD_TESTS AND CISTERN_BUILD_PROGRAMS)
  cistern_add_program(cistern-conformance-driver conformance/driver.cc cistern::client
                      protobuf::libprotobuf)
endif()
