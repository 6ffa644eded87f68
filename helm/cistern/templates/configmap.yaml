{{- $config := (include "cistern.settings" . | fromJson).config }}
{{- include "cistern.check" (list $config .Values) }}
apiVersion: v1
kind: ConfigMap
{{ include "cistern.metadata" (list . "server" "") }}
data:
  cistern.yaml: |
    {{- toYaml $config | nindent 4 }}
