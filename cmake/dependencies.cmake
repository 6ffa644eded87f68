# Everything comes from the system; nothing is vendored or downloaded.

find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)
# Protobuf ships its own package file from version 22 on; Debian 12 needs CMake's module.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_package(gRPC CONFIG REQUIRED)

if(CISTERN_BUILD_PROGRAMS)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
  find_package(OpenSSL REQUIRED)
  find_package(prometheus-cpp CONFIG REQUIRED)
  find_package(CLI11 CONFIG REQUIRED)
  find_package(yaml-cpp CONFIG REQUIRED)
  find_package(spdlog CONFIG REQUIRED)

  # Most memory is freed by another thread than took it, which glibc's allocator does slowly.
  # The sanitizers bring their own.
  add_library(cistern_allocator INTERFACE)
  if(CISTERN_JEMALLOC AND NOT CISTERN_SANITIZERS)
    pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET jemalloc)
    target_link_libraries(cistern_allocator INTERFACE PkgConfig::jemalloc)
  endif()

  # Asio has no package file.
  find_path(ASIO_INCLUDE_DIR asio.hpp REQUIRED)
  add_library(cistern_asio INTERFACE)
  target_include_directories(cistern_asio SYSTEM INTERFACE ${ASIO_INCLUDE_DIR})
  # Asio 1.22 does not find out by itself that Clang has standard coroutines.
  target_compile_definitions(cistern_asio INTERFACE ASIO_NO_DEPRECATED ASIO_HAS_CO_AWAIT=1)
  target_link_libraries(cistern_asio INTERFACE OpenSSL::SSL Threads::Threads)
endif()
