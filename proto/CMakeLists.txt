# Two targets, so that code which needs only the messages never sees gRPC.

set(generated ${CMAKE_CURRENT_BINARY_DIR})
foreach(name cache admin)
  set(stem ${generated}/cistern/v1/${name})
  add_custom_command(
    OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}.grpc.pb.cc ${stem}.grpc.pb.h
    COMMAND protobuf::protoc --proto_path=${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${generated}
            --grpc_out=${generated} --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>
            cistern/v1/${name}.proto
    DEPENDS cistern/v1/${name}.proto
    VERBATIM)
  list(APPEND message_sources ${stem}.pb.cc)
  list(APPEND stub_sources ${stem}.grpc.pb.cc)
endforeach()

add_library(cistern_messages STATIC ${message_sources})
target_compile_features(cistern_messages PUBLIC cxx_std_20)
target_include_directories(cistern_messages SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
target_link_libraries(cistern_messages PUBLIC protobuf::libprotobuf)

add_library(cistern_proto STATIC ${stub_sources})
target_link_libraries(cistern_proto PUBLIC cistern_messages gRPC::grpc++)
add_library(cistern::proto ALIAS cistern_proto)

# Generated files reuse each other's static names.
set_target_properties(cistern_messages cistern_proto PROPERTIES UNITY_BUILD OFF)
