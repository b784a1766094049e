import { ApiObject, App, Chart } from 'cdk8s';
import { Construct } from 'constructs';
import type { Part, Piece } from '../constructs/part';
import { deliveryOf } from '../constructs/secrets';
import { remember } from '../formats/memo';
import { holesOf } from '../secrets/secret';
import { HEADER } from './header';
import { toYaml } from './yaml';

/** Turns parts into file texts. What several clusters share is built and serialized once. */
export class Renderer {
  private readonly chart = new Chart(new App(), 'fleet');
  private readonly typeNumbers = new Map<unknown, number>();
  private readonly pieces = new Map<string, string>();
  private readonly files = new Map<string, string>();

  /** Undefined when the part has nothing to write. */
  render(part: Part): string | undefined {
    if ('pieces' in part) return this.renderPieces(part.pieces);
    const { secret, provider } = part;
    const delivery = deliveryOf(secret, provider);
    if (delivery.kind === 'nothing') return undefined;
    if (delivery.kind === 'stored') return HEADER + delivery.text;
    const isUnique = holesOf(secret).some(({ credential }) => credential.kind === 'token');
    return this.renderPieces([{ type: provider, props: secret, isUnique, build: delivery.build }]);
  }

  private renderPieces(pieces: readonly Piece[]): string {
    if (pieces.some(({ isUnique }) => isUnique))
      return HEADER + toYaml(pieces.flatMap((piece) => this.objectsOf(piece)));
    const keyed = pieces.map((piece) => ({ piece, key: this.keyOf(piece) }));
    return remember(this.files, keyed.map(({ key }) => key).join(), () => {
      const texts = keyed.map(({ piece, key }) => remember(this.pieces, key, () => toYaml(this.objectsOf(piece))));
      return HEADER + texts.join('');
    });
  }

  private keyOf({ type, props }: Piece): string {
    return JSON.stringify([remember(this.typeNumbers, type, () => this.typeNumbers.size), props]);
  }

  /** `Chart.toJson` validates the whole App on every call, so each piece is built alone and then taken out again. */
  private objectsOf({ build }: Piece): object[] {
    const scope = new Construct(this.chart, 'piece');
    try {
      build(scope, 'Default');
      return scope.node
        .findAll()
        .filter((child) => child instanceof ApiObject)
        .map((object) => object.toJson() as object);
    } finally {
      this.chart.node.tryRemoveChild('piece');
    }
  }
}
