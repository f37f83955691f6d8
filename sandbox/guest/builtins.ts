// Untrusted (guest). Makes the built-ins the same on every version of Node. It removes the globals that are not on an
// allowlist, and supplies missing members from polyfills, each of which is loaded when a script first uses it.

import { readPolyfill } from './bridge.js';
import { define } from './define.js';
import { preserveRandomState } from './random.js';

/** This is an allowlist, so that a newer V8 cannot add a global that nobody has reviewed, such as another clock. */
const ALLOWED_GLOBALS = new Set(
  [
    'globalThis Infinity NaN undefined eval isFinite isNaN parseFloat parseInt',
    'decodeURI decodeURIComponent encodeURI encodeURIComponent escape unescape',
    'Object Function Boolean Symbol Number BigInt String RegExp Date Math JSON Reflect Proxy Promise Intl',
    'Array Map Set WeakMap WeakSet Iterator ArrayBuffer DataView',
    'Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array Uint32Array',
    'Float32Array Float64Array BigInt64Array BigUint64Array',
    'Error AggregateError EvalError RangeError ReferenceError SyntaxError TypeError URIError',
  ]
    .join(' ')
    .split(' '),
);

const iteratorPrototype: object = Object.getPrototypeOf(Object.getPrototypeOf([].values()));

/** The members that only newer versions of V8 have, and that no polyfill supplies. */
const REMOVED_MEMBERS: [object, string][] = [
  [Error, 'isError'],
  [JSON, 'rawJSON isRawJSON'],
  [Math, 'f16round sumPrecise'],
  [Intl, 'DurationFormat v8BreakIterator'],
  [Intl.Locale.prototype, 'firstDayOfWeek getCalendars getCollations getHourCycles getNumberingSystems'],
  [Intl.Locale.prototype, 'getTextInfo getTimeZones getWeekInfo'],
  [ArrayBuffer.prototype, 'detached transfer transferToFixedLength'],
  [DataView.prototype, 'getFloat16 setFloat16'],
  [Date.prototype, 'toTemporalInstant'],
];

/** Maps each file in polyfills/ to the members that it supplies. */
const POLYFILLS: Record<string, [object, string][]> = {
  url: [[globalThis, 'URL URLSearchParams']],
  text: [[globalThis, 'TextEncoder TextDecoder']],
  web: [[globalThis, 'atob btoa structuredClone DOMException']],
  sets: [[Set.prototype, 'union intersection difference symmetricDifference isSubsetOf isSupersetOf isDisjointFrom']],
  iterators: [
    [globalThis, 'Iterator'],
    [iteratorPrototype, 'map filter take drop flatMap reduce toArray forEach some every find'],
  ],
  statics: [
    [Object, 'groupBy'],
    [Map, 'groupBy'],
    [Array, 'fromAsync'],
    [Promise, 'withResolvers try'],
    [RegExp, 'escape'],
  ],
};

/** Calling `eval` by another name runs the code in the global scope, where it cannot see the runtime's variables. */
// biome-ignore lint/security/noGlobalEval: running code is the guest's job
export const evaluate: (source: string) => unknown = globalThis.eval;

type Member = [owner: object, name: string];

/** This runs for every isolate, so it avoids iterators, which are slow in code that runs once. */
function forEachMember(groups: [object, string][], visit: (owner: object, name: string) => void): void {
  groups.forEach(({ 0: owner, 1: names }) => {
    names.split(' ').forEach((name) => {
      visit(owner, name);
    });
  });
}

/** For each missing member, this holds the accessor that takes its place until its polyfill is loaded. */
const lazyAccessors = new Map<Member, PropertyDescriptor>();

function isStillLazy(member: Member): boolean {
  return Object.getOwnPropertyDescriptor(...member)?.get === lazyAccessors.get(member)?.get;
}

function loadPolyfill(polyfill: string, members: Member[]): void {
  // A polyfill probes for built-ins as it loads. That would trigger the other accessors, so they are removed meanwhile.
  const hidden = [...lazyAccessors].filter(([member]) => isStillLazy(member));
  for (const [member] of hidden) Reflect.deleteProperty(...member);
  preserveRandomState(() => evaluate(readPolyfill(polyfill)));
  Reflect.deleteProperty(globalThis, '__core-js_shared__');
  for (const [member, descriptor] of hidden) {
    if (!members.includes(member) && !Object.hasOwn(...member)) Object.defineProperty(...member, descriptor);
  }
}

export function installBuiltins(): void {
  Object.getOwnPropertyNames(globalThis).forEach((name) => {
    if (!ALLOWED_GLOBALS.has(name)) Reflect.deleteProperty(globalThis, name);
  });
  forEachMember(REMOVED_MEMBERS, Reflect.deleteProperty);
  // These symbols cannot be removed where V8 has them, so they are added where it does not.
  // They get the keys that esbuild's output falls back to.
  for (const name of ['dispose', 'asyncDispose']) {
    if (!(name in Symbol)) define(Symbol, { [name]: Symbol.for(`Symbol.${name}`) });
  }

  for (const [polyfill, groups] of Object.entries(POLYFILLS)) installLazily(polyfill, groups);
}

/** Defines the members that are missing, so that the first use of one loads this file of polyfills/. */
export function installLazily(polyfill: string, groups: [object, string][]): void {
  const missing: Member[] = [];
  forEachMember(groups, (owner, name) => {
    if (Object.hasOwn(owner, name)) return;
    const member: Member = [owner, name];
    missing.push(member);
    const descriptor = {
      configurable: true,
      get() {
        if (isStillLazy(member)) loadPolyfill(polyfill, missing);
        return Reflect.get(owner, name);
      },
      set(this: object, value: unknown) {
        define(this, { [name]: value });
      },
    };
    lazyAccessors.set(member, descriptor);
    Object.defineProperty(owner, name, descriptor);
  });
}
