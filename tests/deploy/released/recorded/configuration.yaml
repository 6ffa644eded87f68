# Every released key of the configuration file. Add to it; never take from it.
listen: 127.0.0.1:1
admin_listen: 127.0.0.1:2
metrics_listen: 127.0.0.1:3
io_threads: auto
max_connection_age: 10m
drain: {delay: 1s, timeout: 1m30s}
limits: {max_message_size: 8MiB, max_batch_operations: 100, max_pending_bytes: 100MB}
log_level: debug
log_format: json
slow_call_threshold: 250ms
tls: {cert_file: tls.crt, key_file: tls.key, client_ca_file: tls.crt}
admin_token_file: admin-token
clients:
  checkout:
    token_file: client-token
    certificate_name: checkout
    caches: {default: read, sharded: write, watched: script}
pool:
  <<: &pool
    max_total_per_key: 32
    max_idle_per_key: 4
    min_idle_per_key: 1
    max_waiters_per_key: -1
    block_when_exhausted: true
    max_wait: 500ms
    lifo: false
    test_on_create: true
    test_on_borrow: true
    test_on_return: true
    test_while_idle: false
    time_between_eviction_runs: 10s
    num_tests_per_eviction_run: 3
    min_evictable_idle: 2m
    soft_min_evictable_idle: -1
    max_lifetime: 1h
    remove_abandoned_timeout: 1m
    remove_abandoned_on_borrow: false
    remove_abandoned_on_maintenance: false
  max_total: 1000
caches:
  default:
    url: rediss://app@localhost:6380/2
    password_file: password
    tls: &tls {ca_file: tls.crt, cert_file: tls.crt, key_file: tls.key, server_name: redis}
    read_from: primary
    connect_timeout: 1s
    command_timeout: 1s
    default_ttl: 24h
    ttl_jitter: 0.1
    allow_commands: [FLUSHDB, CONFIG GET]
    pool: *pool
    near_cache: {max_bytes: 1MiB, max_entries: 10, policy: adaptive, max_ttl: 1m, prefixes: [a]}
  sharded: {cluster: {nodes: ["localhost:6379"]}, read_from: prefer_replica}
  watched:
    sentinel: {master: main, nodes: ["localhost:26379"], user: a, password_file: password, tls: *tls}
  inline_passwords:
    url: "redis://:secret@localhost"
    sentinel: {master: main, nodes: ["localhost:26379"], password: secret, tls: false}
  # The other forms of URL, and the other eviction policies.
  a: {url: "redis://localhost", near_cache: {policy: noeviction}}
  b: {url: "valkey://localhost", near_cache: {policy: allkeys-lru}}
  c: {url: "valkeys://localhost", near_cache: {policy: allkeys-lfu}}
  d: {url: "unix:///run/redis.sock?db=2", near_cache: {policy: allkeys-random}}
  e: {url: "localhost:6379", near_cache: {policy: volatile-lru}}
  f: {url: "[::1]:6379", near_cache: {policy: volatile-lfu}}
  g: {url: localhost, near_cache: {policy: volatile-random}}
  h: {url: localhost, near_cache: {policy: volatile-ttl}}
