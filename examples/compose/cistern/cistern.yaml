# The image sets the listen addresses.
caches:
  default:
    url: redis://redis:6379
    near_cache: {max_bytes: 16MiB}
