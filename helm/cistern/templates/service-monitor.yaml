{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "cistern.metadata" (list . "server" "") }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "cistern.selector" (list . "server") | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval }}
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ include "cistern.fullname" . | quote }}}
{{- end }}
