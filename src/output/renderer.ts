import { ApiObject, App, Chart } from 'cdk8s';
import { Construct } from 'constructs';
import type { Part, Piece } from '../constructs/part';
import { deliveryOf } from '../constructs/secrets';
import { manifestOf } from '../formats/api-objects';
import { remember } from '../formats/memo';
import { holesOf } from '../secrets/secret';
import { HEADER } from './header';
import { toYaml } from './yaml';

interface SharedPiece {
  readonly number: number;
  readonly text: string;
}

/** Turns parts into file texts. What several clusters share is built and serialized once. */
export class Renderer {
  private readonly chart = new Chart(new App(), 'fleet');
  /** By type, and then by props. */
  private readonly pieces = new Map<unknown, Map<string, SharedPiece>>();
  private pieceCount = 0;
  /** By the numbers of their pieces. */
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
    if (pieces.some(({ isUnique }) => isUnique)) return toYaml(this.objectsOf(pieces), HEADER);
    const shared = pieces.map((piece) =>
      remember(
        remember(this.pieces, piece.type, () => new Map<string, SharedPiece>()),
        JSON.stringify(piece.props),
        () => ({ number: this.pieceCount++, text: toYaml(this.objectsOf([piece])) }),
      ),
    );
    const key = shared.map(({ number }) => number).join();
    return remember(this.files, key, () => HEADER + shared.map(({ text }) => text).join(''));
  }

  /** `Chart.toJson` validates the whole App on every call, so the pieces are built alone and then taken out again. */
  private objectsOf(pieces: readonly Piece[]): object[] {
    const objects = [];
    for (const { build } of pieces) {
      const scope = new Construct(this.chart, 'piece');
      try {
        build(scope, 'Default');
        for (const child of scope.node.findAll()) if (ApiObject.isApiObject(child)) objects.push(manifestOf(child));
      } finally {
        this.chart.node.tryRemoveChild('piece');
      }
    }
    return objects;
  }
}
