apiVersion: v1
kind: Service
{{ include "cistern.metadata" (list . "server" "") }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "cistern.selector" (list . "server") | nindent 4 }}
  ports:
    - {name: grpc, port: {{ int .Values.ports.grpc }}, targetPort: grpc}
---
# Resolves to each ready replica: for round-robin callers, `cisternctl --all` and Prometheus.
apiVersion: v1
kind: Service
{{ include "cistern.metadata" (list . "server" "-headless") }}
spec:
  clusterIP: None
  selector:
    {{- include "cistern.selector" (list . "server") | nindent 4 }}
  ports:
    {{- range $name, $port := .Values.ports }}
    - {name: {{ $name }}, port: {{ int $port }}, targetPort: {{ $name }}}
    {{- end }}
