{{- if .Values.prometheusRule.enabled }}
{{- $scope := printf "job=%q, namespace=%q" (include "cistern.fullname" .) .Release.Namespace }}
{{- $rules := .Files.Get "files/alerts.yaml" | replace `job=~".+"` $scope | fromYaml }}
{{- $group := first $rules.groups }}
{{- $changes := .Values.prometheusRule.alerts | default dict }}
{{- $names := list }}
{{- $kept := list }}
{{- range $rule := $group.rules }}
  {{- $names = append $names $rule.alert }}
  {{- $change := get $changes $rule.alert | default dict }}
  {{- with $.Values.prometheusRule.runbookUrl }}
    {{- $_ := set $rule.annotations "runbook_url" (printf "%s#%s" . (lower $rule.alert)) }}
  {{- end }}
  {{- if hasKey $change "for" }}
    {{- $_ := set $rule "for" (toString $change.for) }}
  {{- end }}
  {{- with $change.severity }}
    {{- $_ := set $rule.labels "severity" . }}
  {{- end }}
  {{- if hasKey $change "threshold" }}
    {{- $ending := `([<>]) [0-9.]+\s*$` }}
    {{- if not (regexMatch $ending $rule.expr) }}
      {{- fail (printf "prometheusRule.alerts.%s has no threshold: it takes enabled, for and severity" $rule.alert) }}
    {{- end }}
    {{- $_ := set $rule "expr" (regexReplaceAll $ending $rule.expr (print "${1} " (float64 $change.threshold | toJson))) }}
  {{- end }}
  {{- if dig "enabled" true $change }}
    {{- $kept = append $kept $rule }}
  {{- end }}
{{- end }}
{{- range $name, $_ := $changes }}
  {{- if not (has $name $names) }}
    {{- fail (printf "prometheusRule.alerts.%s names no alert: there are %s" $name (join ", " $names)) }}
  {{- end }}
{{- end }}
{{- $_ := set $group "rules" $kept }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "cistern.metadata" (list . "server" "") }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- toYaml $rules | nindent 2 }}
{{- end }}
