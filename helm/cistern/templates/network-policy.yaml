{{- if .Values.networkPolicy.enabled }}
{{- $own := dict "podSelector" (dict "matchLabels" (include "cistern.releaseSelector" . | fromYaml)) }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "cistern.metadata" (list . "server" "") }}
spec:
  {{- /* The whole release, so that the trial Redis is closed to other pods too. */}}
  podSelector:
    {{- toYaml $own.podSelector | nindent 4 }}
  policyTypes: [Ingress]
  ingress:
    - from: [{{ toJson $own }}]
    {{- range $name, $port := .Values.ports }}
    {{- /* A rule with no peers would admit everyone. */}}
    {{- with get $.Values.networkPolicy (print $name "From") }}
    - from: {{ toJson . }}
      ports: [{port: {{ int $port }}}]
    {{- end }}
    {{- end }}
{{- end }}
