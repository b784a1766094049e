import { Construct } from 'constructs';
import type { Part, Piece } from '../constructs/part';
import { deliveryOf } from '../constructs/secrets';
import { Draft } from '../formats/api-objects';
import { remember } from '../formats/memo';
import { hasHole } from '../secrets/secret';
import { HEADER } from './header';
import { toYaml } from './yaml';

interface SharedPiece {
  readonly number: number;
  readonly text: string;
}

/** Turns parts into file texts. What several clusters share is built and serialized once. */
export class Renderer {
  private readonly draft = new Draft();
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
    const isUnique = hasHole(secret, 'token');
    const build: Piece['build'] = (scope, id) => {
      delivery.build(new Construct(scope, id));
    };
    return this.renderPieces([{ type: provider, props: secret, isUnique, build }]);
  }

  private renderPieces(pieces: readonly Piece[]): string {
    if (pieces.some(({ isUnique }) => isUnique))
      return toYaml(
        pieces.flatMap(({ build }) => this.draft.objectsOf(build)),
        HEADER,
      );
    const shared = pieces.map((piece) =>
      remember(
        remember(this.pieces, piece.type, () => new Map<string, SharedPiece>()),
        JSON.stringify(piece.props),
        () => ({ number: this.pieceCount++, text: toYaml(this.draft.objectsOf(piece.build)) }),
      ),
    );
    const key = shared.map(({ number }) => number).join();
    return remember(this.files, key, () => HEADER + shared.map(({ text }) => text).join(''));
  }
}
