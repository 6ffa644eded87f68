global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: cistern
    static_configs:
      - targets: ["cistern:9464"]
    # The dashboard tells replicas apart by `pod`.
    relabel_configs:
      - {source_labels: [__address__], target_label: pod}
