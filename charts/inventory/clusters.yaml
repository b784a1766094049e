# yaml-language-server: $schema=../../schema/inventory.schema.json
# The hub manages itself, and hosts the agent of the payments cluster.
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: local-cluster
  labels: { local-cluster: 'true', ring: stable }
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: payments
  labels: { ring: stable }
  annotations:
    import.open-cluster-management.io/klusterlet-deploy-mode: SingletonHosted
    import.open-cluster-management.io/hosting-cluster-name: local-cluster
    kfleet/external-managed-kubeconfig: payments/admin-kubeconfig
