cistern_add_library(cistern_rpc PUBLIC cistern_metrics PRIVATE gRPC::grpc++ gRPC::grpc++_reflection
                    OpenSSL::SSL)
