import { ApiObject, type ApiObjectProps } from 'cdk8s';
import { Construct } from 'constructs';
import { addObject } from '../formats/api-objects';
import { type Part, piece } from '../constructs/part';

class Objects extends Construct {
  constructor(scope: Construct, id: string, { objects }: { objects: readonly ApiObjectProps[] }) {
    super(scope, id);
    for (const [index, object] of objects.entries()) addObject(this, String(index), ApiObject, object);
  }
}

/** A file of custom resources. */
export function objectsPart(id: string, ...objects: ApiObjectProps[]): Part {
  return { id, pieces: [{ ...piece(Objects, { objects }), isUnique: true }] };
}
