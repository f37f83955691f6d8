// Works out what a script probably meant, and words the suggestions that several rules add to their messages.
import type * as TS from 'typescript';
import { formatPath, type Path } from '../../../../sandbox/json.js';
import { findClosest } from '../../../util/suggest.js';
import { isAccess } from '../../ast.js';
import { type Heap, isIndex } from '../../dataflow/heap.js';
import type { PropertyRead } from '../../dataflow/usages.js';
import { isObject, type Value, withoutNullish } from '../../dataflow/values.js';
import { ts } from '../../toolchain.js';
import { quoteCode } from './format.js';

const MAX_OWNER_CHARS = 40;
/** Only the start of a name is searched for an abbreviation, which keeps the regular expression fast. */
const MAX_ABBREVIATED_CHARS = 20;

export const PARSE_DATE_HINT = ' Parse it with new Date(...) first.';

const splitWords = (name: string) =>
  name
    .replace(/(?<=[a-z])(?=[A-Z])/g, ' ')
    .toLowerCase()
    .split(/[^a-z\d]+/);

/** Whether `short` is the first letter and some consonants of `long`, as `qty` is of `quantity`. */
function isAbbreviation(short: string, long: string): boolean {
  return (
    /^[a-z][b-df-hj-np-tv-z]{2,4}$/.test(short) &&
    new RegExp(`^${[...short].join('[a-z]*')}`).test(long.slice(0, MAX_ABBREVIATED_CHARS))
  );
}

/**
 * Returns the candidate that `name` is a typo of. Failing that, it returns the only candidate that differs by an
 * abbreviation or by whole words, such as `nextCursor` for `cursor`.
 */
export function findSimilarName(name: string, candidates: readonly string[]): string | undefined {
  const isShortFor = (short: string, long: string) =>
    isAbbreviation(short, long) || splitWords(short).every((word) => splitWords(long).includes(word));
  const related = candidates.filter((other) => isShortFor(name, other) || isShortFor(other, name));
  return findClosest(name, candidates) ?? (related.length === 1 ? related[0] : undefined);
}

/** Returns a sentence to append to a message, with its leading space. It is empty without a name. */
export const suggestName = (name: string | undefined) => (name === undefined ? '' : ` Did you mean '${name}'?`);

/** Like `suggestName`, for a path inside `owner`. The owner's code is shown if it is short and needs no parentheses. */
export function suggestPath(owner: TS.Node | undefined, path: Path | undefined): string {
  const root = owner && owner.getWidth() <= MAX_OWNER_CHARS && !ts.isAwaitExpression(owner) ? owner.getText() : '';
  return path ? ` Did you mean \`${formatPath(root, path)}\`?` : '';
}

/** Returns the sentences for a script that uses the whole result of a tool with no output schema as a list or text. */
export function suggestResultField(owner: TS.Node | undefined, ...rest: string[]): string {
  const isPlain = owner && (ts.isIdentifier(owner) || isAccess(owner) || ts.isParenthesizedExpression(owner));
  const hint = suggestPath(isPlain ? owner : undefined, [
    'result',
    ...rest.map((key) => (isIndex(key) ? Number(key) : key)),
  ]);
  return ` This tool has no output schema, so it gives a list or text under 'result'.${hint}`;
}

/** Returns a whole message if the script reads an array method from a record: an object with arbitrary keys. */
export function explainRecordUsedAsArray(heap: Heap, { ownerNode, owners, name }: PropertyRead): string | undefined {
  const isRecord = (owner: Value) =>
    isObject(owner) && owner.kind === 'object' && !heap.readOwn(owner, name) && heap.readRest(owner).length > 0;
  if (!ownerNode || !(name in Array.prototype) || !withoutNullish(owners).every(isRecord)) return undefined;
  return `${quoteCode(ownerNode)} is a record, not a list, so it has no '${name}'. Use Object.values() or Object.entries() on it.`;
}
