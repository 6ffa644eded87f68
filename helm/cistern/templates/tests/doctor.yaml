apiVersion: v1
kind: Pod
{{ include "cistern.metadata" (list . "test" "-test") }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "cistern.podBasics" . | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: doctor
      {{- include "cistern.containerBasics" . | nindent 6 }}
      command: [cisternctl, --all, doctor]
      resources:
        requests: {cpu: 10m, memory: 32Mi}
        limits: {cpu: 500m, memory: 128Mi}
  {{- include "cistern.volumes" . | nindent 2 }}
