# Another project that uses Cistern's libraries: fetched if CISTERN_GIT_URL is set, or else installed.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES CXX)

if(CISTERN_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Cistern GIT_REPOSITORY ${CISTERN_GIT_URL} GIT_TAG ${CISTERN_GIT_TAG})
  FetchContent_MakeAvailable(Cistern)
else()
  # The first release's version, which every later one must satisfy.
  find_package(Cistern 0.1 REQUIRED)
endif()

add_executable(consumer main.cc)
target_link_libraries(consumer PRIVATE cistern::proto cistern::pool)

add_executable(example ../../../../examples/clients/cpp/main.cc)
target_link_libraries(example PRIVATE cistern::client)
