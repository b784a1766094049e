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
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: store-berlin
  labels: { ring: canary, region: eu }
  annotations:
    agent.open-cluster-management.io/klusterlet-config: store
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: store-lyon
  labels: { ring: stable, region: eu }
  annotations:
    agent.open-cluster-management.io/klusterlet-config: store
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: store-austin
  labels: { ring: stable, region: us }
  annotations:
    agent.open-cluster-management.io/klusterlet-config: store
    open-cluster-management/nodeSelector: '{"example.com/pool": "back-office"}'
