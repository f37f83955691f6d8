// Time moves only between steps, so a replay reads the same times, and a script has no stopwatch for side channels.
import { define } from './define.js';

const { apply, construct } = Reflect;

let now = 0;

export function setClock(at: number): void {
  now = at;
}

export function readClock(): number {
  return now;
}

export function installClock(): void {
  const RealDate = Date;
  const { toString: dateToString } = RealDate.prototype;
  const traps: ProxyHandler<DateConstructor> = {
    apply: () => apply(dateToString, new RealDate(now), []),
    construct: (target, args, newTarget) => construct(target, args.length === 0 ? [now] : args, newTarget),
  };
  // A trap inherited from Object.prototype would be handed the real Date.
  const GuestDate = new Proxy(RealDate, Object.setPrototypeOf(traps, null));
  define(RealDate, { now: () => now });
  define(RealDate.prototype, { constructor: GuestDate });
  define(globalThis, { Date: GuestDate });

  // Given no date, Intl reads the system's clock.
  const formats = Intl.DateTimeFormat.prototype;
  const { formatToParts } = formats;
  const boundFormat = Object.getOwnPropertyDescriptor(formats, 'format')?.get as () => (date: unknown) => string;
  Object.defineProperty(formats, 'format', {
    get() {
      const format = apply(boundFormat, this, []);
      return (date: unknown = now) => format(date);
    },
  });
  define(formats, {
    formatToParts(date: unknown = now) {
      return apply(formatToParts, this, [date]);
    },
  });
}
