# Every released value of the chart, each unlike its default, in as many documents as it takes for
# all to have an effect. Add to it; never take from it. The keys that `config` shares with Cistern
# are in configuration.yaml.
enabled: true
global: {}
image: {repository: example.com/cistern, tag: "1.10", pullPolicy: Always}
imagePullSecrets: [{name: registry}]
replicaCount: 3
listenHost: "::"
ports: {grpc: 2001, admin: 2002, metrics: 2003}
service: {type: NodePort, annotations: {a: b}}
resources: {limits: {memory: 2Gi}}
podDisruptionBudget: {maxUnavailable: 25%}
networkPolicy:
  enabled: true
  grpcFrom: [{podSelector: {matchLabels: {role: caller}}}]
  adminFrom: [{podSelector: {matchLabels: {role: operator}}}]
  metricsFrom: [{podSelector: {matchLabels: {role: scraper}}}]
serviceMonitor: {enabled: true, interval: 1m, labels: {a: b}}
prometheusRule: {enabled: true, labels: {a: b}, runbookUrl: "https://example.com/operations"}
dashboard: {enabled: true, labels: {a: b}, annotations: {a: b}}
trialRedis: {image: example.com/redis, maxMemory: 32mb, resources: {limits: {memory: 1Gi}}}
podSecurityContext: {runAsUser: 2000}
securityContext: {readOnlyRootFilesystem: false}
topologySpreadConstraints: []
nodeSelector: {a: b}
tolerations: [{key: dedicated, operator: Exists}]
affinity: {nodeAffinity: {}}
priorityClassName: high
serviceAccountName: account
podLabels: {a: b}
podAnnotations: {a: b}
extraEnv: [{name: TZ, value: UTC}]
extraVolumes: [{name: extra, emptyDir: {}}]
extraVolumeMounts: [{name: extra, mountPath: /mnt/extra}]
nameOverride: other
config: {admin_token_file: /mnt/extra/token}
---
image: {digest: "sha256:0000000000000000000000000000000000000000000000000000000000000000"}
fullnameOverride: other
podDisruptionBudget: {enabled: false}
autoscaling: {enabled: true, minReplicas: 3, maxReplicas: 4, targetCPUUtilizationPercentage: 50}
cisternctl:
  server_name: cistern.example.com
  ca_secret: {name: a, key: b}
  cert_secret: {name: a}
  key_secret: {name: a}
  token_secret: {name: a}
config:
  tls: {cert_secret: {name: a}, key_secret: {name: a}, client_ca_secret: {name: a}}
  admin_token_secret: {name: a}
  clients: {checkout: {token_secret: {name: a}, caches: {default: write}}}
  caches:
    default:
      password_secret: {name: a}
      tls: &secrets {ca_secret: {name: a}, cert_secret: {name: a}, key_secret: {name: a}}
      sentinel: {master: main, nodes: ["s:26379"], password_secret: {name: a}, tls: *secrets}
---
cisternctl: {ca_file: /a, cert_file: /a, key_file: /a, token_file: /a}
config:
  tls: {cert_file: /a, key_file: /a, client_ca_file: /a}
  admin_token_file: /a
