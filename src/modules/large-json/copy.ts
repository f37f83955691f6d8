// Makes the same JSON copy as `toJson`, in steps, so that a large value cannot block the host. It keeps its own stack
// in place of recursion, because a step may end at any depth.
//
// One cost cannot be split: JavaScript lists an object's keys only all at once. So each object's keys are listed once,
// and the long lists are kept for later passes.
import {
  AMBIGUOUS_KEYS,
  addMapEntry,
  CIRCULAR,
  createTooDeepError,
  findJsonForm,
  formatPath,
  type Json,
  MAX_DEPTH,
  NotJsonError,
  setField,
  toJson,
} from '../../../sandbox/json.js';
import type { Steps } from '../../util/time-slicer.js';
import { listKeys, MAX_SMALL_KEYS, rememberKeys } from './known-keys.js';

/** How an array or an object that took more than one step was split. */
export interface Layout {
  /** An object's keys, in order. One whose value was `undefined` is still listed. */
  readonly keys: readonly string[] | undefined;
  /** The index of the member at which each step ended. That member may be large, and those between two are small. */
  readonly cuts: readonly number[];
}

export interface JsonCopy {
  readonly json: Json | undefined;
  /** The large arrays and objects in `json`. They no longer apply once `json` has been handed to code that may change it. */
  readonly layouts: Map<unknown, Layout>;
}

const VALUES_PER_STEP = 5000;

/** This many characters of a string or a key take as long to process as one value. */
const CHARS_PER_VALUE = 32;

/** An object that holds only primitives, and at most this much text, is copied in one go. */
const MAX_FLAT_CHARS = 10_000;

export interface CopyOptions {
  maxDepth?: number;
  /** Set if only Glovebox has had the value since it was copied or parsed, so that its known keys are complete. */
  isPrivate?: boolean | undefined;
  /** Lets a test end steps anywhere in a small value. */
  valuesPerStep?: number;
}

type Members = Record<string | number, unknown>;

/** An array or an object that is being copied. */
interface Frame {
  source: Members;
  target: Members;
  /** It is unset for an array. */
  keys: readonly string[] | undefined;
  length: number;
  /** The index of the member that is being copied. */
  index: number;
  /** The number of `ancestors` above this one. */
  depth: number;
  cuts: number[] | undefined;
  /** A Map whose entries have yet to be read into `source`. */
  map: Map<unknown, unknown> | undefined;
}

/** Returns the copy, and the number of values in it. `root` names the value in errors. Throws `NotJsonError`. */
export function* copyToJson(
  value: unknown,
  root: string,
  options: CopyOptions = {},
): Steps<JsonCopy & { values: number }> {
  const copier = new Copier(root, options);
  const json = copier.convert(value);
  for (let frame = copier.frames.at(-1); frame; frame = copier.frames.at(-1)) {
    if (frame.map) yield* copier.readMap(frame, frame.map);
    if (copier.copyUntilCut()) yield;
  }
  return { json, layouts: copier.layouts, values: copier.values };
}

class Copier {
  readonly frames: Frame[] = [];
  readonly layouts = new Map<unknown, Layout>();
  values = 1;
  /** Unlike `frames`, this also holds an object that stands for another, such as one with a `toJSON`. */
  readonly #ancestors: object[] = [];
  #valuesLeft: number;

  constructor(
    private readonly root: string,
    private readonly options: CopyOptions,
  ) {
    this.#valuesLeft = options.valuesPerStep ?? VALUES_PER_STEP;
  }

  /** Copies members until the step is used up, which returns true, or until it reaches the end or a Map. */
  copyUntilCut(): boolean {
    for (let frame = this.frames.at(-1); frame && !frame.map; frame = this.frames.at(-1)) {
      if (this.#valuesLeft <= 0) {
        this.#cut();
        return true;
      }
      if (this.#copyMembers(frame)) {
        this.frames.pop();
        this.values += frame.length;
        if (frame.keys) rememberKeys(frame.target, frame.keys);
        this.#leave(frame.depth);
      }
    }
    return false;
  }

  /** Returns true at the frame's end. It stops earlier at a member that gets a frame, or if the step is used up. */
  #copyMembers(frame: Frame): boolean {
    const { source, target, keys, length } = frame;
    const frameCount = this.frames.length;
    while (++frame.index < length) {
      const key = keys ? (keys[frame.index] as string) : frame.index;
      // A listed key may be gone by now, and must not then be read from the prototype.
      const member = !keys || source === target || Object.hasOwn(source, key) ? source[key] : undefined;
      const json = this.convert(member);
      if (typeof key === 'number') {
        target[key] = json ?? null;
      } else {
        this.#valuesLeft -= Math.floor(key.length / CHARS_PER_VALUE);
        if (json === undefined) {
          delete target[key];
          this.values--;
        } else if (json !== member || source !== target) {
          setField(target, key, json);
        }
      }
      if (--this.#valuesLeft <= 0 || this.frames.length > frameCount) return false;
    }
    return true;
  }

  /** Returns the JSON of a primitive. For an array or an object, it adds a frame and returns the unfinished copy. */
  convert(value: unknown, depth = this.#ancestors.length): Json | undefined {
    if (typeof value === 'string') {
      this.#valuesLeft -= Math.floor(value.length / CHARS_PER_VALUE);
      return value;
    }
    if (typeof value === 'object') return value && this.#convertObject(value, depth);
    if (typeof value === 'boolean' || value === undefined || Number.isFinite(value)) return value as Json | undefined;
    return typeof value === 'bigint' ? String(value) : toJson(value, formatPath(this.root, this.#path));
  }

  #convertObject(value: object, depth: number): Json | undefined {
    if (this.#ancestors.includes(value)) throw this.#createError(CIRCULAR);
    if (this.#ancestors.length >= (this.options.maxDepth ?? MAX_DEPTH)) throw createTooDeepError(this.root, this.#path);
    this.#ancestors.push(value);
    if (Array.isArray(value)) return this.#open(value, [], undefined, depth);

    const form = findJsonForm(value);
    if (!form) return this.#openFields(value, depth);
    if (form.kind === 'fields') return this.#openFields(form.fields, depth);
    if (form.kind === 'map') return this.#open(Object.create(null), {}, [], depth, form.map);
    if (form.kind === 'items')
      return this.#open(ArrayBuffer.isView(value) ? value : [...form.items], [], undefined, depth);
    if (form.kind === 'none') throw this.#createError(form.problem);

    const frameCount = this.frames.length;
    const json = this.convert(form.kind === 'bytes' ? toBase64(form.bytes) : form.value, depth);
    if (this.frames.length === frameCount) this.#leave(depth);
    return json;
  }

  #openFields(fields: object, depth: number): Json {
    const keys = this.options.isPrivate ? listKeys(fields) : Object.keys(fields);
    if (keys.length > MAX_SMALL_KEYS) {
      // Listing the keys was work too, so a long list ends the step.
      this.#valuesLeft -= keys.length;
      return this.#open(fields, {}, keys, depth);
    }
    const copy = { ...fields };
    const chars = measureIfFlat(copy);
    if (chars > MAX_FLAT_CHARS) return this.#open(copy, copy, keys, depth);
    this.values += keys.length;
    this.#valuesLeft -= keys.length + Math.floor(chars / CHARS_PER_VALUE);
    this.#leave(depth);
    return copy;
  }

  #leave(depth: number): void {
    while (this.#ancestors.length > depth) this.#ancestors.pop();
  }

  #open(source: object, target: object, keys: Frame['keys'], depth: number, map?: Frame['map']): Json {
    const { length } = keys ?? (source as unknown[]);
    this.frames.push({ source, target, keys, length, index: -1, depth, cuts: undefined, map } as Frame);
    return target as Json;
  }

  *readMap(frame: Frame, map: Map<unknown, unknown>): Steps<void> {
    const keys: string[] = [];
    for (const [key, value] of map) {
      if (!addMapEntry(frame.source, key, value)) throw this.#createError(AMBIGUOUS_KEYS);
      if (keys.push(String(key)) % VALUES_PER_STEP === 0) yield;
    }
    Object.assign(frame, { keys, length: keys.length, map: undefined });
  }

  /** Ends a step, and notes in each unfinished array and object how far it has got. */
  #cut(): void {
    this.#valuesLeft = this.options.valuesPerStep ?? VALUES_PER_STEP;
    for (const frame of this.frames) {
      if (!frame.cuts) {
        frame.cuts = [];
        this.layouts.set(frame.target, { keys: frame.keys, cuts: frame.cuts });
      }
      if (frame.index > (frame.cuts.at(-1) ?? -1)) frame.cuts.push(frame.index);
    }
  }

  get #path(): (string | number)[] {
    return this.frames.filter(({ index }) => index >= 0).map(({ keys, index }) => keys?.[index] ?? index);
  }

  #createError(problem: string): NotJsonError {
    return new NotJsonError(`${formatPath(this.root, this.#path)} ${problem}`);
  }
}

/** Returns the length of an object's keys and strings, or `Infinity` unless all its values are JSON primitives. */
function measureIfFlat(fields: Members): number {
  let chars = 0;
  for (const key in fields) {
    const value = fields[key];
    if (typeof value === 'string') chars += value.length;
    else if (!(Number.isFinite(value) || typeof value === 'boolean' || value === null)) return Infinity;
    chars += key.length;
  }
  return chars;
}

const toBase64 = ({ buffer, byteOffset, byteLength }: Uint8Array) =>
  Buffer.from(buffer, byteOffset, byteLength).toString('base64');
