# What `cmake --install` copies, and the two Debian packages that `cpack` makes of it.

include(CMakePackageConfigHelpers)

# The component `runtime`: the programs, and what callers in any language need.
if(CISTERN_BUILD_PROGRAMS)
  install(TARGETS cistern cisternctl cistern-bench COMPONENT runtime)
  install(FILES examples/cistern.yaml examples/clients/service_config.json
                helm/cistern/files/alerts.yaml helm/cistern/files/dashboard.json
          DESTINATION ${CMAKE_INSTALL_DATADIR}/cistern COMPONENT runtime)
endif()
install(DIRECTORY proto/cistern DESTINATION ${CMAKE_INSTALL_DATADIR}/cistern/proto
        COMPONENT runtime)

# The component `development`: cistern::client, cistern::proto and cistern::pool. The pool's headers
# are included as "pool/NAME.h", as in this tree, so they get an include root of their own.
foreach(library client messages proto pool)
  set_target_properties(cistern_${library} PROPERTIES EXPORT_NAME ${library})
endforeach()
install(TARGETS cistern_client cistern_messages cistern_proto EXPORT cistern-targets
        COMPONENT development INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS cistern_pool EXPORT cistern-targets COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/cistern)
install(DIRECTORY pool clients/cpp/include/cistern/client ${PROJECT_BINARY_DIR}/proto/cistern/v1
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/cistern COMPONENT development
        FILES_MATCHING PATTERN *.h)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/cistern)
# Released headers keep working, so a project that asks for an earlier version can take this one.
write_basic_package_version_file(cistern-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT cistern-targets NAMESPACE cistern:: DESTINATION ${package_dir} COMPONENT development)
install(FILES cmake/cistern-config.cmake ${PROJECT_BINARY_DIR}/cistern-config-version.cmake
        DESTINATION ${package_dir} COMPONENT development)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The Cistern project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME cistern)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION database)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "The service, its tools, the protos and a sample configuration.")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_DEPENDS ca-certificates) # For rediss:// with no ca_file.

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libcistern-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "The C++ client, its stubs and the generic keyed pool.")
# Debian's CMake file for gRPC looks for the compiler plug-ins too.
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS
    "libabsl-dev, libgrpc++-dev, libprotobuf-dev, protobuf-compiler-grpc")
include(CPack)
