// Prints one line for each run of a gateway. Inputs and logs are left out, because they are users' data, and the console
// has them.
import type { RunEvent } from '../../core/result.js';
import type { Executor } from '../../executor.js';
import { toOneLine } from '../../util/text.js';
import { colorize, formatDuration, pluralize, printStderr } from '../terminal.js';

const MAX_ID_CHARS = 200;

export function printRunEnd(event: RunEvent, user: { id: string }): void {
  if (event.type !== 'run_end') return;
  const { result } = event;
  const status = result.status === 'error' ? `error (${result.error.kind})` : result.status;
  const details = `${pluralize(result.calls.length, 'call')}, ${formatDuration(result.timings.totalMs)}`;
  const run = toOneLine(`${user.id} ${result.runId}`, MAX_ID_CHARS);
  printStderr(colorize(`${new Date().toISOString()} ${run} ${status}, ${details}`));
}

/** A run that waited ends when the console resumes it, so the console's executors print its line too. */
export function withRunLog(executor: Executor, userId: string): Executor {
  const onEvent = (event: RunEvent) => printRunEnd(event, { id: userId });
  return { ...executor, resume: (runId, options) => executor.resume(runId, { ...options, onEvent }) };
}
