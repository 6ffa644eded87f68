{{- if .Values.podDisruptionBudget.enabled }}
{{- $limit := .Values.podDisruptionBudget.maxUnavailable }}
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "cistern.metadata" (list . "server" "") }}
spec:
  maxUnavailable: {{ hasSuffix "%" (toString $limit) | ternary $limit (int $limit) }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "cistern.selector" (list . "server") | nindent 6 }}
{{- end }}
