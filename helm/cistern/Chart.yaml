apiVersion: v2
name: cistern
description: Pooled access to Redis over gRPC
type: application
version: 0.2.0
appVersion: "0.2.0"
kubeVersion: ">=1.27.0-0"
keywords: [redis, valkey, grpc, cache, connection-pool]
