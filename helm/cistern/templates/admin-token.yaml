{{- if (include "cistern.settings" . | fromJson).adminToken }}
{{- $existing := lookup "v1" "Secret" .Release.Namespace (print (include "cistern.fullname" .) "-admin") }}
apiVersion: v1
kind: Secret
{{ include "cistern.metadata" (list . "server" "-admin") }}
data:
  token: {{ dig "data" "token" (randAlphaNum 40 | b64enc) $existing | quote }}
{{- end }}
