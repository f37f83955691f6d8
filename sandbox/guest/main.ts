// Untrusted (guest). This is the entry point of the guest runtime, which runs in each isolate before the script does.
// The worker calls `install` once, and then sends commands to the function that it returns.
// The runtime shares its globals with the script, so the host validates its reports and checks its limits again.
import type { GuestEvent, GuestSettings } from '../protocol.js';
import { parse, setCallbacks, setLimits, type WorkerCallbacks } from './bridge.js';
import { evaluate, installBuiltins } from './builtins.js';
import { installToolError, settleCall, takeRecentCalls } from './calls.js';
import { installClock, setClock } from './clock.js';
import { installConsole } from './console.js';
import { define } from './define.js';
import { installEnvironment } from './environment.js';
import { failedLookup, reportThrown } from './errors.js';
import { createModules } from './modules.js';
import { installRandom, seedRandom } from './random.js';
import { awaitReturn, finish, requestFinishIfDone } from './return-value.js';
import { settleValidation } from './saved-scripts.js';
import { fireTimer, installTimers } from './timers.js';
import { toList } from './to-list.js';

/** A command from the worker. It is a list of arguments, so that only strings and numbers enter the isolate. */
export type GuestCommand =
  | [type: 'launch', text: string, settings: string]
  | [type: GuestEvent['type'], text: string, id: number, at: number]
  | [type: 'finish'];

/** Runs the script's first step. `text` comes from `buildLaunchText`. */
function launch(text: string, { seed, at, limits }: GuestSettings): void {
  const namesEnd = text.indexOf('\n');
  const stateEnd = text.indexOf('\n', namesEnd + 1);
  const environmentEnd = text.indexOf('\n', stateEnd + 1);
  setLimits(limits);
  setClock(at);
  seedRandom(seed);
  define(globalThis, { modules: createModules(text.slice(0, namesEnd)), state: parse(text.slice(namesEnd, stateEnd)) });
  if (environmentEnd > stateEnd + 1) installEnvironment(parse(text.slice(stateEnd, environmentEnd)));
  // The source URL names the script in stack traces, which is how its frames are told from the runtime's.
  void awaitReturn(evaluate(`${text.slice(environmentEnd + 1)}\n//# sourceURL=script`) as () => unknown);
}

/** Runs one later step, by firing a timer, or by settling a validation or a call. */
function handleEvent(type: GuestEvent['type'], text: string, id: number, at: number): void {
  setClock(at);
  failedLookup.module = '';
  takeRecentCalls();
  if (type === 'fire') fireTimer(id);
  else if (type === 'valid' || type === 'invalid') settleValidation(id, type === 'valid', text);
  else settleCall(id, type === 'resolve', text);
  requestFinishIfDone();
}

function execute(...command: GuestCommand): void {
  try {
    if (command[0] === 'launch') launch(command[1], parse(command[2]));
    else if (command[0] === 'finish') finish();
    else handleEvent(command[0], command[1], command[2], command[3]);
  } catch (error) {
    reportThrown(error);
  }
}

/** Sets up the globals that a script sees, and returns the function that executes the worker's commands. */
export function install(
  report: WorkerCallbacks['report'],
  getBacklogBytes: WorkerCallbacks['getBacklogBytes'],
  requestFinish: WorkerCallbacks['requestFinish'],
  readPolyfill: WorkerCallbacks['readPolyfill'],
) {
  setCallbacks({ report, getBacklogBytes, requestFinish, readPolyfill });
  installBuiltins();
  installClock();
  installRandom();
  installConsole();
  installTimers();
  installToolError();
  define(globalThis, { toList });
  return execute;
}
