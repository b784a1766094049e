import { writeFileSync } from 'node:fs';
import { inventoryJsonSchema } from '../src/inventory/schema/kinds';

writeFileSync('schema/inventory.schema.json', `${JSON.stringify(inventoryJsonSchema(), undefined, 2)}\n`);
