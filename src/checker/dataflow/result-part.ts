// Defines a value of unknown type whose origin is known: a part of the result of a tool that has no output schema.
// Only an analysis with `tracesResults` creates these. It treats them as `UNKNOWN`, but remembers their paths.
import type { ResultPath, Step } from '../../compile/protocol.js';
import { AbstractObject, TRUE, UNKNOWN, type Value } from './values.js';

/** A recursive function would otherwise make paths of any length. */
const MAX_STEPS = 8;

export class ResultPart {
  readonly kind = 'unknown';
  /** Stands for this value wherever the script uses it as an array. */
  readonly array = new AbstractObject('array');
  readonly #children = new Map<string, ResultPart>();

  constructor(
    readonly path: ResultPath,
    /** The names that the script writes anywhere in this tool's results. `undefined` is a key that is not known. */
    readonly writtenNames = new Set<string | undefined>(),
  ) {}

  /** Returns the value that is one step further on. */
  follow(step: Step): Value {
    const { steps } = this.path;
    // Only successful results are compared with the reads, so code that handles a failure must count as unreachable.
    if (steps.length === 0 && step === 'success') return TRUE;
    if (steps.length === MAX_STEPS) return UNKNOWN;
    const key = JSON.stringify(step);
    const child =
      this.#children.get(key) ?? new ResultPart({ ...this.path, steps: [...steps, step] }, this.writtenNames);
    this.#children.set(key, child);
    return child;
  }
}

export const isResultPart = (value: Value): value is ResultPart => value instanceof ResultPart;
