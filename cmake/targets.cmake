# How each folder becomes a target.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(CISTERN_SANITIZERS)
  add_compile_options(-fsanitize=${CISTERN_SANITIZERS} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CISTERN_SANITIZERS})
  # This check opens a pipe, so it reports sound objects when a test uses up the descriptors.
  add_compile_options(-fno-sanitize=vptr)
endif()

# Gives `target` the project's language level, include root and warnings.
function(cistern_configure_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  # Designated initializers leave out the fields whose defaults are right.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wnon-virtual-dtor
                                           -Wno-missing-field-initializers)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wthread-safety>)
  # GCC 12 reports these inside std::string and std::optional once they are inlined.
  target_compile_options(${target} PRIVATE
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>)
  # GCC 16 sees malloc inside the operator new of Asio's coroutines, and objects to its delete.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-mismatched-new-delete>)
  # In a unity build GCC takes each source for a header, and objects to its coroutines' frames.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${CISTERN_WARNINGS_AS_ERRORS})
endfunction()

# Sets `result` to the sources under the current folder, less any program's main file.
function(cistern_folder_sources result)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "(/|_)main\\.cc$")
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# Builds the current folder as a static library. Further arguments go to target_link_libraries.
function(cistern_add_library target)
  cistern_folder_sources(sources)
  add_library(${target} STATIC ${sources})
  cistern_configure_target(${target})
  target_link_libraries(${target} ${ARGN})
endfunction()

# Builds a program from one main file. Further arguments are the libraries that it links.
function(cistern_add_program target main)
  add_executable(${target} ${main})
  cistern_configure_target(${target})
  target_link_libraries(${target} PRIVATE ${ARGN})
endfunction()
