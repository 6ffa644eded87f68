# Read by find_package(Cistern). Defines cistern::client, cistern::proto and cistern::pool.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(absl CONFIG)
find_package(Protobuf CONFIG QUIET) # Only from version 22 on.
if(NOT Protobuf_FOUND)
  find_dependency(Protobuf MODULE)
endif()
find_dependency(gRPC CONFIG)

include(${CMAKE_CURRENT_LIST_DIR}/cistern-targets.cmake)
