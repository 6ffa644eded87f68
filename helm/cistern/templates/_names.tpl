{{- define "cistern.name" -}}
{{- default .Chart.Name .Values.nameOverride | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{/* Short enough for a Service with the suffix "-headless" to fit a DNS label. */}}
{{- define "cistern.fullname" -}}
{{- $name := include "cistern.name" . -}}
{{- $joined := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) -}}
{{- default $joined .Values.fullnameOverride | replace "." "-" | trunc 54 | trimSuffix "-" -}}
{{- end -}}

{{/* Selects every pod of the release. */}}
{{- define "cistern.releaseSelector" -}}
app.kubernetes.io/name: {{ include "cistern.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Takes (list ROOT COMPONENT), as does the next. */}}
{{- define "cistern.selector" -}}
{{ include "cistern.releaseSelector" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "cistern.labels" -}}
{{- $root := first . -}}
{{ include "cistern.selector" . }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* Takes (list ROOT COMPONENT NAME_SUFFIX). Ends inside `labels`, so that more can follow. */}}
{{- define "cistern.metadata" -}}
{{- $root := first . -}}
metadata:
  name: {{ print (include "cistern.fullname" $root) (last .) | quote }}
  namespace: {{ $root.Release.Namespace | quote }}
  labels:
    {{- include "cistern.labels" (initial .) | nindent 4 }}
{{- end -}}

{{- define "cistern.image" -}}
{{- with .Values.image -}}
{{- if .digest -}}
{{ .repository }}@{{ .digest }}
{{- else -}}
{{ .repository }}:{{ default $.Chart.AppVersion .tag }}
{{- end -}}
{{- end -}}
{{- end -}}
