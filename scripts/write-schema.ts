import { writeFileSync } from 'node:fs';
import { inventoryJsonSchema } from '../src/json-schema';

writeFileSync('schema/inventory.schema.json', `${JSON.stringify(inventoryJsonSchema(), undefined, 2)}\n`);
