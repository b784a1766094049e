# yaml-language-server: $schema=../../schema/inventory.schema.json
# The stores as a set, which the namespace retail may place work on.
apiVersion: cluster.open-cluster-management.io/v1beta2
kind: ManagedClusterSet
metadata:
  name: stores
spec:
  clusterSelector:
    selectorType: LabelSelector
    labelSelector:
      matchExpressions: [{ key: region, operator: Exists }]
---
apiVersion: v1
kind: Namespace
metadata:
  name: retail
---
apiVersion: cluster.open-cluster-management.io/v1beta2
kind: ManagedClusterSetBinding
metadata:
  name: stores
  namespace: retail
spec:
  clusterSet: stores
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  name: european-stores
  namespace: retail
spec:
  clusterSets: [stores]
  predicates:
    - requiredClusterSelector:
        labelSelector:
          matchLabels: { region: eu }
---
# One store tries an add-on, whose manager is installed on the hub separately.
apiVersion: addon.open-cluster-management.io/v1alpha1
kind: ManagedClusterAddOn
metadata:
  name: managed-serviceaccount
  namespace: store-berlin
spec: {}
