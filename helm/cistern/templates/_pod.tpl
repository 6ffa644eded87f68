{{/* The fields that every pod of the release has. */}}
{{- define "cistern.podBasics" -}}
automountServiceAccountToken: false
{{- /* A Service called `cistern` would otherwise inject CISTERN_* variables. */}}
enableServiceLinks: false
securityContext:
  {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "serviceAccountName" }}
{{- with get $.Values $field }}
{{ dict $field . | toYaml }}
{{- end }}
{{- end }}
{{- end -}}

{{/* A container of Cistern's image in which cisternctl needs no flags. */}}
{{- define "cistern.containerBasics" -}}
image: {{ include "cistern.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  {{- toYaml .Values.securityContext | nindent 2 }}
env:
  {{- range $flag, $value := (include "cistern.settings" . | fromJson).cisternctl }}
  - name: CISTERNCTL_{{ upper $flag }}
    value: {{ quote $value }}
  {{- end }}
  {{- with .Values.extraEnv }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
volumeMounts:
  {{- /* Whole folders: the kubelet never updates a subPath mount. */}}
  - {name: config, mountPath: /etc/cistern/config, readOnly: true}
  - {name: secrets, mountPath: /etc/cistern/secrets, readOnly: true}
  {{- with .Values.extraVolumeMounts }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end -}}

{{- define "cistern.volumes" -}}
volumes:
  - name: config
    configMap:
      name: {{ include "cistern.fullname" . | quote }}
  - name: secrets
    projected:
      defaultMode: 288  # 0440
      sources:
        {{- range $name, $keys := (include "cistern.settings" . | fromJson).secrets }}
        - secret:
            name: {{ quote $name }}
            items:
              {{- range $key, $path := $keys }}
              - {key: {{ quote $key }}, path: {{ quote $path }}}
              {{- end }}
        {{- end }}
  {{- with .Values.extraVolumes }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end -}}
