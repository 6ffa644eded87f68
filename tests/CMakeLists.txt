find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# Optimising the tests themselves would double the build's time and find nothing.
add_compile_options(-O0)
if(CISTERN_SANITIZERS)
  add_compile_definitions(CISTERN_SANITIZED)
endif()

# Most of the time that a unit of tests takes goes to the headers that all of them include.
if(CISTERN_JOIN_TESTS)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
endif()

# Every test program, and the programs that those start.
add_custom_target(test_programs)

add_library(cistern_test_main STATIC main.cc)
cistern_configure_target(cistern_test_main)
target_link_libraries(cistern_test_main PUBLIC GTest::gmock PRIVATE spdlog::spdlog)

# Builds the current folder as one test program, and labels its tests with the folder's name.
# Further arguments are the libraries that it links.
function(cistern_add_tests target)
  cistern_folder_sources(sources)
  add_executable(${target} ${sources})
  cistern_configure_target(${target})
  target_link_libraries(${target} PRIVATE ${ARGN} cistern_test_main)
  add_dependencies(test_programs ${target})
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 180 LABELS ${folder})
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder IN LISTS folders)
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
