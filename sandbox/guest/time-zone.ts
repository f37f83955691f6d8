// Untrusted (guest). Puts `Date` and `Intl` in the run's time zone. V8 has one zone for a whole process, and a worker's is
// UTC. So each local method here shifts the time by the zone's offset, and hands it to the built-in method.
import { define } from './define.js';

const { apply, construct } = Reflect;
const DAY_MS = 86_400_000;
const MAX_TIME = 8.64e15;
const FIELDS = ['FullYear', 'Year', 'Month', 'Date', 'Hours', 'Minutes', 'Seconds', 'Milliseconds'];

type Method = (...args: unknown[]) => unknown;

class Zone {
  readonly #formats: Record<string, Intl.DateTimeFormat> = {};
  readonly #DateTimeFormat = Intl.DateTimeFormat;
  #last = { time: Number.NaN, offsetMs: 0 };

  constructor(private readonly timeZone: string) {}

  /** Returns a name such as 'Central European Summer Time', or an offset such as 'GMT+02:00'. */
  getName(time: number, timeZoneName: 'long' | 'longOffset'): string {
    this.#formats[timeZoneName] ??= new this.#DateTimeFormat('en-US', { timeZone: this.timeZone, timeZoneName });
    const text = this.#formats[timeZoneName].format(Math.max(-MAX_TIME, Math.min(time, MAX_TIME)));
    return text.slice(text.indexOf(', ') + 2);
  }

  getOffsetMs(time: number): number {
    if (Number.isNaN(time)) return time;
    if (time !== this.#last.time) {
      const name = this.getName(time, 'longOffset');
      const [hours = 0, minutes = 0, seconds = 0] = name.match(/\d+/g)?.map(Number) ?? [];
      this.#last = { time, offsetMs: (name.includes('+') ? 1000 : -1000) * (hours * 3600 + minutes * 60 + seconds) };
    }
    return this.#last.offsetMs;
  }

  /** As in ECMAScript, a local time that a change of the clocks skips or repeats is read with the earlier offset. */
  toUtc(local: number): number {
    const before = this.getOffsetMs(local - DAY_MS);
    const after = this.getOffsetMs(local + DAY_MS);
    const fits = (offsetMs: number) => this.getOffsetMs(local - offsetMs) === offsetMs;
    return local - (before === after || fits(before) || !fits(after) ? before : after);
  }
}

/** An ISO date with no time is in UTC. Any other text is local, unless it names a zone or has an offset after its time. */
const NOT_LOCAL =
  /^(?:[+-]\d{6}|\d{4})(?:-\d\d){0,2}$|(?:\b|\d)(?:Z|UTC?|GMT|[ECMP][SD]T)(?![a-z])|:[\d.]{1,20}(?: ?[AP]M)? ?[+-]\d/i;

export function installTimeZone(timeZone: string): void {
  const zone = new Zone(timeZone);
  const UtcDate = Date;
  const { prototype, parse: parseUtc } = UtcDate;
  const { getTime, setTime } = prototype;
  const readTime = (date: unknown): number => apply(getTime, date, []);
  const shift = (date: unknown) => new UtcDate(readTime(date) + zone.getOffsetMs(readTime(date)));

  function wrap(name: string, call: (native: Method, date: unknown, args: unknown[]) => unknown): void {
    const native = Reflect.get(prototype, name) as Method;
    define(prototype, {
      [name](this: unknown, ...args: unknown[]) {
        return call(native, this, args);
      },
    });
  }

  function describeZone(time: number): string {
    const offset = zone.getName(time, 'longOffset').replace(':', '').slice(3, 8);
    return `GMT${offset || '+0000'} (${zone.getName(time, 'long')})`;
  }

  for (const name of ['getDay', 'toDateString', ...FIELDS.map((field) => `get${field}`)]) {
    wrap(name, (native, date) => apply(native, shift(date), []));
  }
  for (const field of FIELDS) {
    wrap(`set${field}`, (native, date, args) =>
      apply(setTime, date, [zone.toUtc(apply(native, shift(date), args) as number)]),
    );
  }
  for (const name of ['toString', 'toTimeString']) {
    wrap(name, (native, date) =>
      `${apply(native, shift(date), [])}`.replace(/GMT.*/, () => describeZone(readTime(date))),
    );
  }
  wrap('getTimezoneOffset', (_, date) => Math.trunc(-zone.getOffsetMs(readTime(date)) / 60_000) + 0);

  const addZone = ([locales, options]: unknown[]) => {
    const given = options as Intl.DateTimeFormatOptions | undefined;
    return [locales, { ...given, timeZone: given?.timeZone ?? timeZone }];
  };
  for (const name of ['toLocaleString', 'toLocaleDateString', 'toLocaleTimeString']) {
    wrap(name, (native, date, args) => apply(native, date, addZone(args)));
  }
  replaceConstructor(Intl, 'DateTimeFormat', addZone, (target, args) => construct(target, addZone(args)));

  function parse(value: unknown): number {
    const text = `${value}`;
    return NOT_LOCAL.test(text) ? parseUtc(text) : zone.toUtc(parseUtc(text));
  }
  function toDateArguments(args: unknown[]): unknown[] {
    if (args.length > 1) return [zone.toUtc(apply(UtcDate.UTC, undefined, args))];
    return typeof args[0] === 'string' ? [parse(args[0])] : args;
  }
  define(UtcDate, { parse });
  replaceConstructor(globalThis, 'Date', toDateArguments, () => new UtcDate().toString());
}

/** Makes `new` change its arguments first. `call` is what the constructor does without `new`. */
function replaceConstructor(
  owner: object,
  name: string,
  changeArguments: (args: unknown[]) => unknown[],
  call: (target: Method, args: unknown[]) => unknown,
): void {
  const original = Reflect.get(owner, name) as Method;
  const traps: ProxyHandler<Method> = {
    apply: (target, _, args) => call(target, args),
    construct: (target, args, newTarget) => construct(target, changeArguments(args), newTarget),
  };
  const replacement = new Proxy(original, Object.setPrototypeOf(traps, null));
  define(original.prototype, { constructor: replacement });
  define(owner, { [name]: replacement });
}
