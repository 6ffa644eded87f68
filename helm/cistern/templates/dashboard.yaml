{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
{{ include "cistern.metadata" (list . "server" "-dashboard") }}
    {{- with .Values.dashboard.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- with .Values.dashboard.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  cistern.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
