{{- if .Values.prometheusRule.enabled }}
{{- $scope := printf "job=%q, namespace=%q" (include "cistern.fullname" .) .Release.Namespace }}
{{- $rules := .Files.Get "files/alerts.yaml" | replace `job=~".+"` $scope | fromYaml }}
{{- with $url := .Values.prometheusRule.runbookUrl }}
  {{- range (first $rules.groups).rules }}
    {{- $_ := set .annotations "runbook_url" (printf "%s#%s" $url (lower .alert)) }}
  {{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "cistern.metadata" (list . "server" "") }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- toYaml $rules | nindent 2 }}
{{- end }}
