// Parses long JSON text in steps. One scan finds commas at which the text can be cut, and `JSON.parse` then gets each
// piece with brackets around it. So it is still `JSON.parse` that decides what is valid.
import { type Json, MAX_DEPTH, setField } from '../../../sandbox/json.js';
import { findStringEnd } from '../../util/json-size.js';
import { runAsSlice, runInSlices, type Steps } from '../../util/time-slicer.js';
import { rememberKeys } from './known-keys.js';

/** Text of this length is parsed in one go. */
const MAX_WHOLE_CHARS = 1024 * 1024;
const CHARS_PER_PIECE = 64 * 1024;
/** Deeper text is left to `JSON.parse`. This leaves room for a stored record around the deepest value allowed. */
const MAX_SCAN_DEPTH = 2 * MAX_DEPTH;

const [QUOTE, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('",[]{}');

/** The text between two commas or brackets. It holds any number of small members, or one large one. */
interface Piece {
  start: number;
  end: number;
  /** The array or object in it that is too large to parse in one go. */
  large?: Container | undefined;
}

/** An array or an object, from its opening bracket to its closing one. */
interface Container {
  open: number;
  close: number;
  pieces: Piece[];
  /** The piece that the scan has reached. So far, it ends at the last comma. */
  current: Piece;
}

type Parse = (text: string) => unknown;

/** Returns a new copy of a call's output, from its text. Empty text stands for `undefined`. */
export function parseOutput(text: string): Json | undefined | Promise<Json> {
  return text === '' ? undefined : parseInSlices<Json>(text);
}

/** Returns what `parse` would for the whole text, without blocking the host. Throws a `SyntaxError`. */
export function parseInSlices<Value = Json>(text: string, parse: Parse = JSON.parse): Value | Promise<Value> {
  const parsed = text.length > MAX_WHOLE_CHARS ? runInSlices(parseInSteps(text, parse)) : runAsSlice(() => parse(text));
  return parsed as Value | Promise<Value>;
}

export function* parseInSteps(text: string, parse: Parse, charsPerPiece = CHARS_PER_PIECE): Steps<unknown> {
  const root = yield* findLargeRoot(text, charsPerPiece);
  if (!root) return parse(text);
  // This throws if anything but white space surrounds the root.
  parse(omitContainer(text, { start: 0, end: text.length }, root));
  return yield* parseContainer(text, root, parse);
}

/** Returns a piece's text with a 0 in place of its large container, so that the rest can be parsed. */
function omitContainer(text: string, { start, end }: Piece, { open, close }: Container): string {
  return `${text.slice(start, open)} 0 ${text.slice(close + 1, end)}`;
}

function* parseContainer(text: string, { open, close, pieces }: Container, parse: Parse): Steps<unknown> {
  const result = text[open] === '[' ? [] : {};
  const keys: string[] = [];
  for (const piece of pieces) {
    const inner = piece.large ? omitContainer(text, piece, piece.large) : text.slice(piece.start, piece.end);
    if (pieces.length > 1 && inner.trim() === '') throw new SyntaxError('The JSON has a comma too many.');
    const members = parse(`${text[open]}${inner}${text[close]}`) as Record<string, unknown>;
    const large = piece.large && (yield* parseContainer(text, piece.large, parse));
    if (Array.isArray(members)) {
      for (const item of members) (result as unknown[]).push(large ?? item);
    } else {
      for (const key of Object.keys(members)) {
        if (!Object.hasOwn(result, key)) keys.push(key);
        setField(result, key, large ?? members[key]);
      }
    }
    yield;
  }
  rememberKeys(result, keys);
  return result;
}

/** Returns the outermost array or object, cut into pieces. Returns `undefined` if it is small, absent or too deep. */
function* findLargeRoot(text: string, charsPerPiece: number): Steps<Container | undefined> {
  const outside = openContainer(-1);
  const stack = [outside];
  for (let position = 0; position < text.length; ) {
    position = scan(text, position, stack, charsPerPiece);
    if (stack.length > MAX_SCAN_DEPTH) return undefined;
    yield;
  }
  if (stack.length > 1 || outside.pieces.length > 0) throw new SyntaxError('The JSON is not one whole value.');
  return outside.current.large;
}

function openContainer(open: number): Container {
  return { open, close: open, pieces: [], current: { start: open + 1, end: open, large: undefined } };
}

/** Scans about one piece's worth of text, and returns where it stopped. */
function scan(text: string, start: number, stack: Container[], charsPerPiece: number): number {
  const end = Math.min(start + charsPerPiece, text.length);
  let index = start;
  for (; index < end; index++) {
    const char = text.charCodeAt(index);
    if (char === QUOTE) {
      index = findStringEnd(text, index);
    } else if (char === COMMA) {
      const container = stack.at(-1) as Container;
      container.current.end = index;
      if (index - container.current.start > charsPerPiece) startPiece(container);
    } else if (char === OPEN_ARRAY || char === OPEN_OBJECT) {
      stack.push(openContainer(index));
    } else if (char === CLOSE_ARRAY || char === CLOSE_OBJECT) {
      closeContainer(stack, index, charsPerPiece);
    }
  }
  return index;
}

function startPiece(container: Container): void {
  const { end } = container.current;
  container.pieces.push(container.current);
  container.current = { start: end + 1, end, large: undefined };
}

function closeContainer(stack: Container[], index: number, charsPerPiece: number): void {
  const container = stack.pop() as Container;
  const parent = stack.at(-1);
  if (!parent) throw new SyntaxError('The JSON has a closing bracket too many.');
  if (index - container.open <= charsPerPiece) return;
  container.close = index;
  container.pieces.push({ ...container.current, end: index });
  // The members before it stay in a piece of their own. The next comma ends the new piece, as that is now too long.
  if (parent.current.end >= parent.current.start) startPiece(parent);
  parent.current.large = container;
}
