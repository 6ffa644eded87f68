# Each NAME_fuzzer.cc is a libFuzzer program, and the target `fuzzers` builds them all.
# .ci/stages/60-fuzz runs them, starting from the files in seeds/NAME if there are any.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  return()
endif()

set(fuzzed_libraries cistern_config cistern_redis)

# The ASan build carries the coverage counters, so that fuzzing needs no build of its own.
if(CISTERN_SANITIZERS MATCHES "address")
  foreach(library IN LISTS fuzzed_libraries)
    target_compile_options(${library} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
endif()

add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS *_fuzzer.cc)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM fuzzer)
  cistern_add_program(${fuzzer} ${source} ${fuzzed_libraries} -fsanitize=fuzzer)
  set_target_properties(${fuzzer} PROPERTIES EXCLUDE_FROM_ALL ON)
  add_dependencies(fuzzers ${fuzzer})
endforeach()
