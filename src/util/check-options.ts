// Checks the options that a developer passes in. A mistake here is a bug in their program, so these functions throw.
import { isRecord } from '../../sandbox/json.js';
import { didYouMean } from './suggest.js';

/** Throws an error that starts with `label` if the value is wrong. */
export type Check = (value: unknown, label: string) => void;

/**
 * One check for each field of an options type. The compiler refuses a table that lacks a field of the type or has one
 * more, so the two cannot drift apart.
 */
export type OptionChecks<Options> = { readonly [Name in keyof Required<Options>]: Check };

/**
 * Checks an options object against its table. It also refuses unknown keys, because a misspelt `policy` or `limits`
 * would silently leave a guard off. `label` names the object in errors, and `prefix` goes before each field's name.
 */
export function checkOptions(
  label: string,
  options: unknown,
  checks: Readonly<Record<string, Check>>,
  prefix = '',
): void {
  if (!isRecord(options)) throw new TypeError(`${label} must be an object.`);
  const unknown = Object.keys(options).find((key) => !Object.hasOwn(checks, key));
  if (unknown !== undefined) {
    throw new TypeError(`${label} has no '${unknown}'.${didYouMean(unknown, Object.keys(checks))}`);
  }
  for (const [name, check] of Object.entries(checks)) check(options[name], prefix + name);
}

/** The longest delay that Node's timers accept. */
const MAX_INT32 = 2 ** 31 - 1;

/** Builds a check from a test. `expected` completes the sentence "… must be". */
function matching(test: (value: unknown) => boolean, expected: string): Check {
  return (value, label) => {
    if (value !== undefined && !test(value)) throw new TypeError(`${label} must be ${expected}.`);
  };
}

/** The checks for a table. Each accepts `undefined`, unless it is wrapped in `required`. */
export const is = {
  matching,
  string: matching((value) => typeof value === 'string', 'a string'),
  boolean: matching((value) => typeof value === 'boolean', 'a boolean'),
  function: matching((value) => typeof value === 'function', 'a function'),

  /** For a field that may hold any value, or that is checked where it is used. */
  anything: (() => {}) as Check,

  wholeNumber(min = 1, max = MAX_INT32): Check {
    return (value, label) => {
      if (value === undefined || (Number.isInteger(value) && Number(value) >= min && Number(value) <= max)) return;
      const kind = typeof value === 'object' ? 'an object' : `a ${typeof value}`;
      const given = typeof value === 'number' || value === null ? value : kind;
      throw new RangeError(`${label} must be a whole number from ${min} to ${max}, not ${given}.`);
    };
  },

  /** A nested options object. */
  object(checks: Readonly<Record<string, Check>>): Check {
    return (value, label) => value === undefined || checkOptions(label, value, checks, `${label}.`);
  },

  required(check: Check): Check {
    return (value, label) => check(value ?? null, label);
  },
};
