import { ApiObject, type ApiObjectProps } from 'cdk8s';
import { Construct } from 'constructs';
import { addObject } from '../formats/api-objects';
import { type ManifestFile, constructSpec } from '../constructs/manifest-file';

class Objects extends Construct {
  constructor(scope: Construct, id: string, { objects }: { objects: readonly ApiObjectProps[] }) {
    super(scope, id);
    for (const [index, object] of objects.entries()) addObject(this, String(index), ApiObject, object);
  }
}

/** A file of custom resources. */
export function objectsFile(id: string, ...objects: ApiObjectProps[]): ManifestFile {
  return { id, constructs: [{ ...constructSpec(Objects, { objects }), isUnique: true }] };
}
