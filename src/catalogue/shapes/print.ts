// Prints a shape as a TypeScript type on one line. If it is too long, the deepest objects are printed as `object`.
import { printPropertyKey, quote } from '../../../declarations/syntax.js';
import { type Field, mergeObjects, type ObjectShape, type Shape } from './shape.js';
import { findTaggedUnion } from './tagged-unions.js';

/** Text, in which each object type is a block that can be printed in full, in part or not at all. */
type Text = readonly (string | Block)[];

interface Block {
  readonly members: readonly Text[];
  /** How many of the members are printed. */
  shown: number;
}

const CLOSED = 'object';

/** `firstMember` is put before the fields of the outermost object. */
export function printShape(shape: Shape, maxChars: number, firstMember?: string): string {
  const text = buildType(shape, firstMember ? [[firstMember]] : []);
  let charsLeft = maxChars - render(text).length;
  if (charsLeft < 0) return 'unknown';

  const blocks = listBlocks(text);
  const tooLong: Block[] = [];
  // The loop also visits the blocks that it adds, so it opens the outer ones first.
  for (const block of blocks) {
    const cost = render([{ ...block, shown: block.members.length }]).length - CLOSED.length;
    if (cost > charsLeft) {
      tooLong.push(block);
      continue;
    }
    block.shown = block.members.length;
    charsLeft -= cost;
    blocks.push(...block.members.flatMap(listBlocks));
  }

  // The space that is left goes to the first members of the outermost block that did not fit.
  const [partial] = tooLong;
  while (partial && render([{ ...partial, shown: partial.shown + 1 }]).length - CLOSED.length <= charsLeft) {
    partial.shown++;
  }
  return render(text);
}

const listBlocks = (text: Text) => text.filter((part) => typeof part !== 'string');

function render(text: Text): string {
  return text.map((part) => (typeof part === 'string' ? part : renderBlock(part))).join('');
}

function renderBlock({ members, shown }: Block): string {
  if (shown === 0) return CLOSED;
  const omitted = shown < members.length ? ` /* and ${members.length - shown} more */` : '';
  return `{ ${members.slice(0, shown).map(render).join('; ')}${omitted} }`;
}

const join = (texts: readonly Text[], separator: string): Text =>
  texts.flatMap((text, index) => (index === 0 ? text : [separator, ...text]));

const buildBlock = (members: readonly Text[]): Text => (members.length === 0 ? ['{}'] : [{ members, shown: 0 }]);

function buildType({ scalars, items, objects }: Shape, leading: readonly Text[] = []): Text {
  const alternatives: Text[] = [
    ...(objects.length > 0 ? [buildObjects(objects, leading)] : []),
    ...(items ? [buildArray(items)] : []),
    ...scalars.toSorted((a, b) => Number(a === 'null') - Number(b === 'null')).map((scalar) => [scalar]),
  ];
  return alternatives.length > 0 ? join(alternatives, ' | ') : ['unknown'];
}

function buildArray(items: Shape): Text {
  const text = buildType(items);
  const isOnlyArrays = items.scalars.length + items.objects.length === 0;
  return text.includes(' | ') && !isOnlyArrays ? ['(', ...text, ')[]'] : [...text, '[]'];
}

function buildObjects(objects: readonly ObjectShape[], leading: readonly Text[]): Text {
  const union = findTaggedUnion(objects);
  if (!union) {
    const { fields, rest, isMap } = mergeObjects(objects);
    // Beside named fields, the type of the other keys would read as the type of all of them.
    const others = rest ? [['[key: string]: ', ...(isMap ? buildType(rest) : ['unknown'])]] : [];
    return buildBlock([...leading, ...buildFields(fields), ...others]);
  }
  const members = union.members.map(({ tag, fields }) =>
    buildBlock([[`${union.key}: ${quote(tag)}`], ...buildFields(fields)]),
  );
  const alternatives = join([...members, ...(union.others ? [buildBlock(buildFields(union.others))] : [])], ' | ');
  const common = [...leading, ...buildFields(union.common)];
  return common.length === 0 ? alternatives : [...buildBlock(common), ' & (', ...alternatives, ')'];
}

function buildFields(fields: ReadonlyMap<string, Field>): Text[] {
  return [...fields].map(([key, { shape, optional }]) => [
    `${printPropertyKey(key)}${optional ? '?' : ''}: `,
    ...buildType(shape),
  ]);
}
