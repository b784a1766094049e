import type { ManifestFile, ConstructSpec } from '../constructs/manifest-file';
import { deliveryOf } from '../constructs/secrets';
import { synthObjects } from '../formats/api-objects';
import { remember } from '../formats/memo';
import { hasHole } from '../secrets/secret';
import { HEADER } from './header';
import { toYaml } from './yaml';

interface SharedText {
  readonly number: number;
  readonly text: string;
}

/** Turns ManifestFiles into file texts. What several clusters share is built and serialized once. */
export class Renderer {
  /** By type, and then by props. */
  private readonly texts = new Map<unknown, Map<string, SharedText>>();
  private textCount = 0;
  /** By the numbers of their constructs. */
  private readonly files = new Map<string, string>();

  /** Undefined when the file has nothing to write. */
  render(file: ManifestFile): string | undefined {
    if ('constructs' in file) return this.renderConstructs(file.constructs);
    const { secret, provider } = file;
    const delivery = deliveryOf(secret, provider);
    if (delivery.kind === 'nothing') return undefined;
    if (delivery.kind === 'stored') return HEADER + delivery.text;
    const isUnique = hasHole(secret, 'token');
    return this.renderConstructs([{ type: provider, props: secret, isUnique, build: delivery.build }]);
  }

  objectsOf(constructs: readonly ConstructSpec[]): object[] {
    return synthObjects((chart) => {
      for (const [index, { build }] of constructs.entries()) build(chart, String(index));
    });
  }

  private renderConstructs(constructs: readonly ConstructSpec[]): string {
    if (constructs.some(({ isUnique }) => isUnique)) return toYaml(this.objectsOf(constructs), HEADER);
    const shared = constructs.map((spec) =>
      remember(
        remember(this.texts, spec.type, () => new Map<string, SharedText>()),
        JSON.stringify(spec.props),
        () => ({ number: this.textCount++, text: toYaml(this.objectsOf([spec])) }),
      ),
    );
    const key = shared.map(({ number }) => number).join();
    return remember(this.files, key, () => HEADER + shared.map(({ text }) => text).join(''));
  }
}
