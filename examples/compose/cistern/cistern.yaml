listen: 0.0.0.0:50051
metrics_listen: 0.0.0.0:9464

caches:
  default:
    url: redis://redis:6379
    near_cache: {max_bytes: 16MiB}
