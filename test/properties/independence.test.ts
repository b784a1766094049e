import fc from 'fast-check';
import { anyChoice, anyFleet, documentsOf, HOST, inventoryFolder } from '../support/generated-fleet';
import { inventoryOf, outputOf, ownerOf, seeded } from '../support/generated-fleet';

describe('promise 2', () => {
  test('the order of documents, files and keys does not matter', () => {
    const PATHS = ['a.yaml', 'Z.yml', 'm/b.yaml', 'm/10.yaml', 'list.json'];
    const backwards = (_, value) =>
      value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
    const property = fc.property(anyFleet, fc.gen(), (description, pick) => {
      const documents = documentsOf(description);
      const files = { 'list.json': [] };
      for (const document of pick(fc.shuffledSubarray, documents, { minLength: documents.length })) {
        // Files that the Fleet names, and the stored ciphertext, lie beside it.
        const paths = PATHS.filter((path) => document.kind !== 'Fleet' || !path.includes('/'));
        (files[pick(fc.constantFrom, ...paths)] ??= []).push(document);
      }
      files['list.json'] = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: files['list.json'] }, backwards);
      expect(Object.entries(outputOf(inventoryFolder(files)))).toEqual(
        Object.entries(outputOf(inventoryOf(description))),
      );
    });
    fc.assert(property, seeded(12));
  });

  test("editing, adding or removing one cluster changes only that cluster's files", () => {
    let effective = 0;
    const edits = fc.option(fc.array(anyChoice, { minLength: 1, maxLength: 3 }), { freq: 5 });
    const property = fc.property(anyFleet, fc.nat(), edits, (description, pick, choices) => {
      const names = Object.keys(description.clusters).filter((each) => each !== HOST);
      const name = names[pick % names.length];
      const { [name]: settings, ...clusters } = description.clusters;
      if (choices) clusters[name] = Object.assign({}, settings, ...choices);
      // Both inventories get the overrides and configs of both versions, so that only the ManagedCluster differs.
      const spares = { 'spare-old': settings, 'spare-new': clusters[name] ?? {} };
      const [old, now] = [description.clusters, clusters].map((each) => {
        const documents = documentsOf({ ...description, clusters: { ...spares, ...each } });
        return outputOf(
          inventoryFolder({ 'fleet.yaml': documents.filter(({ metadata }) => !/^spare-/.test(metadata.name)) }),
        );
      });

      const changed = Object.keys({ ...old, ...now }).filter((path) => old[path] !== now[path]);
      expect(changed.filter((path) => ownerOf(path) !== name && !path.startsWith(`gitops/pull/${name}/`))).toEqual([]);
      if (changed.length > 0) effective++;
    });
    fc.assert(property, seeded(20));
    expect(effective).toBeGreaterThan(15);
  });
});
