apiVersion: v1
kind: ResourceQuota
metadata: { name: agent, namespace: open-cluster-management-agent }
spec:
  hard: { pods: '20' }
