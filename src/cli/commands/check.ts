// `glovebox check` type-checks a script without running it.
import { formatDiagnostic } from '../diagnostics.js';
import { EXIT_CODES } from '../errors.js';
import { readScript } from '../files.js';
import type { Flags } from '../program.js';
import { openExecutor } from '../server-manager.js';
import { unlessInterrupted } from '../shutdown.js';
import { pluralize, printJson, printStderr, printStdout } from '../terminal.js';

export async function checkCommand(file: string, flags: Flags): Promise<void> {
  const script = await unlessInterrupted(readScript(file));
  const executor = script && (await openExecutor(flags));
  const diagnostics = executor && (await unlessInterrupted(executor.check(script.code, { input: flags.input })));
  if (!diagnostics) return;

  if (flags.json) printJson(diagnostics);
  else for (const diagnostic of diagnostics) printStdout(formatDiagnostic(script, diagnostic, process.stdout));
  const errorCount = diagnostics.filter(({ severity }) => severity === 'error').length;
  printStderr(`${pluralize(errorCount, 'error')}, ${pluralize(diagnostics.length - errorCount, 'warning')}`);
  if (errorCount > 0) process.exitCode = EXIT_CODES.failed;
}
