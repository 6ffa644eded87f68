# Prometheus loads this file as it is. The chart's PrometheusRule narrows each job=~".+" to the
# release. docs/operations.md has a section for each alert.
groups:
  - name: cistern
    rules:
      - alert: CisternDown
        expr: absent(cistern_build_info{job=~".+"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Prometheus reaches no replica of Cistern.

      - alert: CisternRedisDown
        expr: min by (job, namespace, cache, node) (cistern_redis_up{job=~".+"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Cistern cannot use node {{ $labels.node }} of cache {{ $labels.cache }}.

      - alert: CisternSlotsUnserved
        expr: max by (job, namespace, cache) (cistern_redis_unserved_slots{job=~".+"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The cluster behind cache {{ $labels.cache }} does not serve {{ $value }} of its slots.

      - alert: CisternDiscoveryFailing
        expr: min by (job, namespace, cache) (cistern_redis_discovery_up{job=~".+"}) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Cistern cannot learn the topology of cache {{ $labels.cache }}, and would miss a failover.

      # The window is shorter than `for`, so that one burst does not fire. Likewise below.
      - alert: CisternPoolExhausted
        expr: |
          sum by (job, namespace, cache, lane) (
            rate(cistern_pool_borrow_failures_total{job=~".+", reason=~"exhausted|too_many_waiters"}[2m])
          ) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.lane }} lane of cache {{ $labels.cache }} keeps running out of connections.

      - alert: CisternConnectionLeak
        expr: |
          sum by (job, namespace, cache) (
            increase(cistern_pool_destroyed_total{job=~".+", reason="abandoned"}[15m])
          ) > 0
          or
          max by (job, namespace, cache) (
            cistern_pool_oldest_lease_seconds{job=~".+", lane="exclusive"}
          ) > 3600
        labels: {severity: warning}
        annotations:
          summary: A caller borrows connections of cache {{ $labels.cache }} and does not return them.

      # For each replica and node, so that the threshold holds for a fleet of any size.
      - alert: CisternConnectionChurn
        expr: |
          max by (job, namespace, cache) (
            sum without (lane) (rate(cistern_pool_created_total{job=~".+"}[5m]))
          ) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A replica opens {{ $value | printf "%.1f" }} connections a second to one node of cache {{ $labels.cache }}.

      - alert: CisternHighErrorRate
        expr: |
          sum by (job, namespace, cache) (rate(cistern_operations_total{job=~".+", outcome!="ok"}[2m]))
          /
          sum by (job, namespace, cache) (rate(cistern_operations_total{job=~".+"}[2m]))
          > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the operations on cache {{ $labels.cache }} fail."

      # These requests reach no cache, so the rule above does not see them.
      - alert: CisternRequestsRefused
        expr: |
          sum by (job, namespace) (rate(cistern_refused_requests_total{job=~".+"}[2m]))
          /
          sum by (job, namespace) (
            rate(cistern_refused_requests_total{job=~".+"}[2m]) or rate(cistern_operations_total{job=~".+"}[2m])
          )
          > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the traffic is refused before it reaches a cache."

      - alert: CisternConfigReloadFailed
        expr: min by (job, namespace) (cistern_config_last_reload_successful{job=~".+"}) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Cistern refused its new configuration, and would not start with it.

      - alert: CisternNearCacheNotTracking
        expr: min by (job, namespace, cache) (cistern_near_cache_tracking{job=~".+"}) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The near cache of {{ $labels.cache }} gets no invalidations, so every lookup goes to Redis.
