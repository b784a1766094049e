/** @param group its first word and the version, such as `cluster/v1beta2` */
export const ocmObject = (group, kind, metadata, spec = {}) => ({
  apiVersion: group.replace('/', '.open-cluster-management.io/'),
  kind,
  metadata,
  spec,
});
