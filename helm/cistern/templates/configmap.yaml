apiVersion: v1
kind: ConfigMap
{{ include "cistern.metadata" (list . "server" "") }}
data:
  cistern.yaml: |
    {{- (include "cistern.settings" . | fromJson).config | toYaml | nindent 4 }}
