# yaml-language-server: $schema=../../schema/inventory.schema.json
# Stores have no route to the internet: they reach the hub through a proxy, and pull from a mirror.
apiVersion: config.open-cluster-management.io/v1alpha1
kind: KlusterletConfig
metadata:
  name: store
  annotations:
    kfleet/proxy-password: open-cluster-management/store-proxy
spec:
  hubKubeAPIServerConfig:
    proxyURL: https://stores@proxy.example.com:3129
    trustedCABundles:
      - name: proxy
        caBundle: { namespace: open-cluster-management, name: proxy-ca }
  registries:
    - source: quay.io/open-cluster-management
      mirror: mirror.example.com/ocm
  pullSecret: { namespace: open-cluster-management, name: mirror-pull }
  # A store keeps its workloads however long its line is down.
  appliedManifestWorkEvictionGracePeriod: INFINITE
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: proxy-ca
  namespace: open-cluster-management
data:
  ca.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBrTCCAVOgAwIBAgIUEc2pMyvk2jd2YFmtjOMWTIeRlD0wCgYIKoZIzj0EAwIw
    LDEXMBUGA1UECgwORXhhbXBsZSBSZXRhaWwxETAPBgNVBAMMCHByb3h5LWNhMB4X
    DTI2MTIyNTExNTkxMloXDTM2MTIyMjExNTkxMlowLDEXMBUGA1UECgwORXhhbXBs
    ZSBSZXRhaWwxETAPBgNVBAMMCHByb3h5LWNhMFkwEwYHKoZIzj0CAQYIKoZIzj0D
    AQcDQgAEz0DK2lyQnYDlEFoe53gupDGVyIiLmgolRG1XY28/rwSsoHBzvut9uoij
    SIbZoY9ntsAIhltcm46Q9i/iqkkBMKNTMFEwHQYDVR0OBBYEFPpE0I2VFzXjiq1I
    Ms9MW/Z5xvNpMB8GA1UdIwQYMBaAFPpE0I2VFzXjiq1IMs9MW/Z5xvNpMA8GA1Ud
    EwEB/wQFMAMBAf8wCgYIKoZIzj0EAwIDSAAwRQIhANuhoTp/0v/v7IaoXyLa24en
    eCQhN95DCE/BNF8ZG1eQAiATe9ZaJcSlmKldphBJcrBMJXlBnr7DdOqxZ3RmcNCl
    yg==
    -----END CERTIFICATE-----
