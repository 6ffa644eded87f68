listen: "[::1]:0"
io_threads: auto
drain: {delay: 1s}
limits: {max_message_size: 1MiB, max_batch_operations: 1e+06}
pool: {maxWait: 2s, lifo: no, min_idle_per_key: 1}
caches:
  default: &base
    url: rediss://u:p@h:1
    ttl_jitter: 10%
    allow_commands: [config get]
    near_cache: {policy: allkeys-lru, prefixes: ["a:"]}
  b: {<<: *base, cluster: {nodes: [a:1]}, read_from: prefer_replica}
  c:
    sentinel: {master: m, nodes: [s:1], tls: true}
