# Cistern with Redis, Prometheus and Grafana, for trying out. Nothing has a password, so every port
# is published on loopback only. See README.md.
name: cistern

services:
  cistern:
    build: ../..
    command: [--config, /etc/cistern/cistern.yaml]
    # The folder, because an editor that replaces a file would break a mount of that file.
    volumes: ["./cistern:/etc/cistern:ro"]
    ports: ["127.0.0.1:50051:50051"]
    read_only: true
    stop_grace_period: 25s
    depends_on: [redis]

  redis:
    image: docker.io/library/redis:8-alpine
    command: [redis-server, --save, "", --maxmemory, 64mb, --maxmemory-policy, allkeys-lfu]

  prometheus:
    image: docker.io/prom/prometheus:v3.5.0
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../../helm/cistern/files/alerts.yaml:/etc/prometheus/alerts.yaml:ro
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: docker.io/grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/cistern.json
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/cistern.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/cistern.yaml:ro
      - ../../helm/cistern/files/dashboard.json:/etc/grafana/dashboards/cistern.json:ro
    ports: ["127.0.0.1:3000:3000"]
    depends_on: [prometheus]
