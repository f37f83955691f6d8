// Randomness comes from the run's seed, so that a replay draws the same numbers. It is not fit for keys or tokens.
import { define } from './define.js';

let a = 0;
let b = 0;
let c = 0;
let counter = 0;

/** Chris Doty-Humphrey's sfc32. Stored runs depend on this exact sequence. */
function next32(): number {
  const sum = (a + b + counter) | 0;
  counter = (counter + 1) | 0;
  a = b ^ (b >>> 9);
  b = (c + (c << 3)) | 0;
  c = (((c << 21) | (c >>> 11)) + sum) | 0;
  return sum >>> 0;
}

export function seedRandom(seed: string): void {
  const word = (index: number) => Number.parseInt(seed.slice(index * 8, index * 8 + 8), 16) | 0;
  [a, b, c, counter] = [word(0), word(1), word(2), word(3)];
}

/** What `work` draws is put back. Libraries draw as they load, and which of them load differs between Nodes. */
export function withoutDrawing(work: () => void): void {
  const before = { a, b, c, counter };
  try {
    work();
  } finally {
    ({ a, b, c, counter } = before);
  }
}

function random(): number {
  return ((next32() >>> 5) * 2 ** 26 + (next32() >>> 6)) / 2 ** 53;
}

function randomUUID(): string {
  return 'xxxxxxxx-xxxx-4xxx-vxxx-xxxxxxxxxxxx'.replace(/[xv]/g, (place) =>
    (place === 'x' ? next32() >>> 28 : 8 + (next32() >>> 30)).toString(16),
  );
}

export function installRandom(): void {
  define(Math, { random });
  define(globalThis, { crypto: { randomUUID } });
}
