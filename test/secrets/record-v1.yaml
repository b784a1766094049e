# Stored by kfleet credentials sync. Commit it, and do not edit it.
---
manifest: |
  ---
  apiVersion: v1
  kind: Secret
  metadata:
      name: bootstrap-hub-kubeconfig
      namespace: open-cluster-management-agent
      annotations:
          argocd.argoproj.io/sync-options: Prune=false,Delete=false
          kustomize.toolkit.fluxcd.io/prune: disabled
          kustomize.toolkit.fluxcd.io/substitute: disabled
  stringData:
      kubeconfig: ENC[AES256_GCM,data:740gKMaCN80=,iv:H4hogC6rkKIz9RM3L5K2EklhcDO3p4HTgzX3ZYEsUZk=,tag:RQr2QyJrmO6GAYb16/1igA==,type:str]
  type: Opaque
  sops:
      age:
          - enc: |
              -----BEGIN AGE ENCRYPTED FILE-----
              YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBTVXpHdGhYY1J1c1RrSGxW
              QmJWb0pkc0wzYjhnTWtycW5GaktnWHZwV3k4Ck1wVStzSWFhc3EzRzhrOHZEdFB4
              a2s4WnBkaU1LTXRMajdNT3M1aGlUb2sKLS0tIGJsWFZPWjQ5UUxhUDFGMUdsT25S
              UWVxZEhCVFNzQm1WNXdnaGF6MktzSG8KJL84PPMX2ZGK5ZiZBJtbmx2KJpoIfeVn
              l/46U8UaR30VnikG54bzQP+yMx5ovSnd8AtMmSQ1de3CC5AACt7CMA==
              -----END AGE ENCRYPTED FILE-----
            recipient: age1s095tl328mvxmn9dnc9mfmpy2gmdtghtk0vj3dfwe297kq9c7phqdu97lr
      encrypted_regex: ^(data|stringData)$
      lastmodified: "2026-12-25T13:15:43Z"
      mac: ENC[AES256_GCM,data:nrXvMDuzA21E/VDlfY6MofRXgmOvIzwifv2CpWna8hjq3wuAJvGsc1HAEITKSOjluvsc0egWJKRnXAs9zIHLQ816KqKPorLQc2WRewVZAz9vZTCFMeeO7qhJ+ogeGgrE1a/BMH4PEIPOgtFdA6H205Ise+XrfV6yJfBtijUDvz0=,iv:4sE/BLnOw/fmBHfCZSygLm6JzoZg4MxBR0d4f2hkqwQ=,tag:+wYgzD+zTke+Labxw2JeaA==,type:str]
      version: 3.13.1
provider: sops
recipients:
  - age age1s095tl328mvxmn9dnc9mfmpy2gmdtghtk0vj3dfwe297kq9c7phqdu97lr
secret:
  name: bootstrap-hub-kubeconfig
  namespace: open-cluster-management-agent
  data:
    kubeconfig: |
      apiVersion: v1
      clusters:
      - cluster:
          certificate-authority-data: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJkekNDQVIyZ0F3SUJBZ0lVYXhnKzYrdFVzMmlNU2NGTkk5aUVhY2ZiWkMwd0NnWUlLb1pJemowRUF3SXcKRVRFUE1BMEdBMVVFQXd3R2FIVmlMV05oTUI0WERUSTJNVEl5TlRFeU1EVXlNMW9YRFRRMk1USXlNREV5TURVeQpNMW93RVRFUE1BMEdBMVVFQXd3R2FIVmlMV05oTUZrd0V3WUhLb1pJemowQ0FRWUlLb1pJemowREFRY0RRZ0FFCkFTQUNDaFpweEpCdW5NLzcxK2RQbThjd2dMM2FNSUpMd2YvWlRkQmFIYmRIUTlscVpFc3NHOXl4cXNwSFp3QWwKR2lCajdDRCtLUjBha2w2QWVUUFJsYU5UTUZFd0hRWURWUjBPQkJZRUZHRzlPTDNXQkZsaUc2ZFl2VDF2YmlqTAoyanVaTUI4R0ExVWRJd1FZTUJhQUZHRzlPTDNXQkZsaUc2ZFl2VDF2YmlqTDJqdVpNQThHQTFVZEV3RUIvd1FGCk1BTUJBZjh3Q2dZSUtvWkl6ajBFQXdJRFNBQXdSUUlnRTMzd2hlVFBpMS9wWFZKb3A0VTJHR1JvQmlzNVduSXoKRzA5S0tRWUZyM0FDSVFEWFNQR3AyZnRjRjlRNGh6M25mTXNBWEYvVjNLVjNLQXRSRmpBSjR6NUF0QT09Ci0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K
          server: https://hub.example.com:6443
        name: default-cluster
      contexts:
      - context:
          cluster: default-cluster
          namespace: default
          user: default-auth
        name: default-context
      current-context: default-context
      kind: Config
      users:
      - name: default-auth
        user:
          token: (the_token_of_edge)
  type: Opaque
sources: {}
token:
  accountUid: account-uid
  expires: '2020-12-26T00:00:00Z'
  generation: 1
  issued: '2020-01-01T00:00:00Z'
  secretName: edge-bootstrap-sa-binding-1
  secretUid: secret-uid
version: 1
