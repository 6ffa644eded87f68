cistern_add_library(cistern_tls PUBLIC absl::time PRIVATE absl::strings OpenSSL::SSL)
