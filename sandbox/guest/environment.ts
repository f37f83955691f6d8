// Untrusted (guest). Sets up the globals that depend on the run. A run that an earlier release stored gets none of them,
// because its replay must find the globals that it found then.
import type { GuestEnvironment } from '../protocol.js';
import { attach } from './attach.js';
import { installLazily } from './builtins.js';
import { define } from './define.js';
import { installRaces } from './races.js';
import { createScripts } from './saved-scripts.js';
import { installTimeZone } from './time-zone.js';

export function installEnvironment({ input, scripts, timeZone }: GuestEnvironment): void {
  installLazily('csv', [[globalThis, 'csv']]);
  installRaces();
  define(globalThis, { attach });
  if (input !== undefined) define(globalThis, { input });
  if (scripts) define(globalThis, { scripts: createScripts(scripts) });
  if (timeZone) installTimeZone(timeZone);
}
