# A configuration that works as it is, with a Redis on this machine:
#   cistern --config cistern.yaml --check-config
#   cistern --config cistern.yaml
# The settings that are in force show their defaults; those behind a '#' are examples.
# docs/configuration.md lists them all. Paths are relative to this file's folder.

listen: 127.0.0.1:50051
admin_listen: 127.0.0.1:50052  # Beyond loopback, it needs admin_token_file or tls.client_ca_file.
metrics_listen: 127.0.0.1:9464
log_level: info
log_format: text
# slow_call_threshold: 100ms

limits:
  max_message_size: 16MiB
  max_batch_operations: 10000

# tls:
#   cert_file: tls/server.crt
#   key_file: tls/server.key
# admin_token_file: secrets/admin-token

# With no clients listed, every caller may use every cache.
# clients:
#   checkout:
#     token_file: secrets/checkout-token
#     caches: {default: write}

# For every cache; -1 means no limit, or off. docs/pool.md explains each option.
pool:
  max_total_per_key: 64
  max_idle_per_key: 8
  max_wait: 2s
  test_while_idle: true

caches:
  # Calls that name no cache use this one.
  default:
    url: redis://127.0.0.1:6379/0
    command_timeout: 2s
    # password_file: secrets/redis-password
    # default_ttl: 1h
    # ttl_jitter: 0.1
    # pool: {max_total_per_key: 32}
    # near_cache: {max_bytes: 64MiB, prefixes: ["product:"]}

  # catalog:
  #   url: rediss://app@redis-0.example.com:6379
  #   password_file: secrets/redis-password
  #   tls: {ca_file: tls/ca.crt}
  #   cluster:
  #     nodes: ["redis-1.example.com:6379", "redis-2.example.com:6379"]
  #   read_from: prefer_replica

  # carts:
  #   sentinel:
  #     master: carts
  #     nodes: ["sentinel-0.example.com:26379", "sentinel-1.example.com:26379"]
