// `glovebox run` runs a script and prints its result.
import type { Decision, Diagnostic, RunResult } from '../../core/result.js';
import type { Executor } from '../../executor.js';
import { splitIntoBatches } from '../../mcp/server/approval-prompt.js';
import { formatDiagnostic } from '../diagnostics.js';
import { EXIT_CODES } from '../errors.js';
import { readScript, type Script } from '../files.js';
import type { Flags } from '../program.js';
import { createApprovalPrompt } from '../prompt.js';
import { openExecutor } from '../server-manager.js';
import { interruptSignal, unlessInterrupted } from '../shutdown.js';
import { colorize, formatDuration, pluralize, printJson, printStderr } from '../terminal.js';
import { printEvent } from '../timeline.js';

export async function runCommand(file: string, flags: Flags): Promise<void> {
  const script = await unlessInterrupted(readScript(file));
  const executor = script && (await openExecutor(flags));
  if (!executor) return;

  const result = await runToEnd(executor, script.code, file === '-', flags);
  printReport(script, result, await collectErrors(result, executor, script, flags), flags);
  if (flags.json) printJson(result);
  else if (result.status === 'ok' && result.value !== undefined) printJson(result.value);
  if (result.status === 'error')
    process.exitCode = result.error.kind === 'unavailable' ? EXIT_CODES.unavailable : EXIT_CODES.failed;
}

/** Runs the script. Each time that it pauses, this asks for the approvals and resumes it. */
async function runToEnd(
  executor: Executor,
  code: string,
  scriptFromStdin: boolean,
  { quiet, input }: Flags,
): Promise<RunResult> {
  const runOptions = { signal: interruptSignal, onEvent: quiet ? undefined : printEvent };
  let result = await executor.run(code, { ...runOptions, input });
  if (result.status !== 'paused') return result;

  const ask = createApprovalPrompt(scriptFromStdin);
  while (result.status === 'paused') {
    const decisions: Record<string, Decision> = {};
    for (const batch of splitIntoBatches(result.approvals)) {
      Object.assign(decisions, await ask(batch));
      if (interruptSignal.aborted) return result;
    }
    result = await executor.resume(result.runId, { ...runOptions, decisions });
  }
  return result;
}

/**
 * Returns the errors to show. A run joins its type or syntax errors into one message for a model, so this checks the
 * script again to get them separately, as `glovebox check` shows them.
 */
async function collectErrors(
  result: RunResult,
  executor: Executor,
  { code }: Script,
  { input }: Flags,
): Promise<Diagnostic[]> {
  if (result.status !== 'error') return [];
  const { kind } = result.error;
  const isInScript = (kind === 'type' || kind === 'syntax') && result.error.code !== 'invalid_saved_script';
  if (!isInScript) return [{ ...result.error, severity: 'error' }];
  return (await executor.check(code, { input })).filter(({ severity }) => severity === 'error');
}

/** Prints the warnings, the errors and a summary to standard error. */
function printReport(script: Script, result: RunResult, errors: Diagnostic[], { quiet, json }: Flags): void {
  const { warnings, calls, attachments, timings } = result;
  for (const warning of warnings) printStderr(formatDiagnostic(script, warning, process.stderr));
  // The cause of a tool's error is hidden from the script. The person at the terminal is the host, and may see it.
  const causes = calls.flatMap(({ id, cause, error }) => {
    const detail = error?.reason === 'exception' || !(cause instanceof Error) ? cause : cause.cause;
    return detail === undefined ? [] : [`${id}: ${detail}`];
  });
  for (const cause of causes) printStderr(colorize(cause, 'dim'));
  for (const error of errors) printStderr(formatDiagnostic(script, error, process.stderr));
  if (quiet) return;
  const attachmentNote =
    attachments.length > 0 && !json ? `, ${pluralize(attachments.length, 'attachment')} (see --json)` : '';
  printStderr(
    colorize(`${pluralize(calls.length, 'call')} in ${formatDuration(timings.totalMs)}${attachmentNote}`, 'dim'),
  );
}
