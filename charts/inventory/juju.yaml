# A Juju controller on the cluster store-austin. `kfleet juju prepare apps` makes its secrets: see docs/juju.md.
apiVersion: kfleet/v1
kind: JujuController
metadata:
  name: apps
spec:
  cluster: store-austin
  image: registry.example.com/tools/juju:3.6
  bootstrap:
    serviceType: loadbalancer
  controllerConfig:
    auditing-enabled: true
  modelDefaults:
    logging-config: <root>=INFO
  bootstrapConstraints: mem=4G root-disk=40G
