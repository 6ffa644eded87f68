apiVersion: 1
providers:
  - name: cistern
    type: file
    options: {path: /etc/grafana/dashboards}
