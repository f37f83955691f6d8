// Runs the command that the arguments name, and ends the process with its exit code.
import { Console } from 'node:console';
import { CommanderError } from 'commander';
import { CliError, EXIT_CODES } from './errors.js';
import { watchOutput } from './output.js';
import { createProgram } from './program.js';
import { handleSignals, shutDown } from './shutdown.js';
import { printError, printWarning } from './terminal.js';

export async function runProgram(): Promise<never> {
  // Standard output is only for results and MCP messages, so what a config file or its tools log goes to standard error.
  globalThis.console = new Console(process.stderr);
  process.removeAllListeners('warning').on('warning', ({ message, detail }: Error & { detail?: string }) => {
    printWarning(detail ? `${message} ${detail}` : message);
  });
  handleSignals();
  watchOutput();

  try {
    await createProgram().parseAsync();
  } catch (error) {
    process.exitCode = reportError(error);
  }
  return shutDown();
}

/** Prints the error, and returns the exit code for it. */
function reportError(error: unknown): number {
  // Commander has already printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT_CODES.ok : EXIT_CODES.usage;
  const isExpected = error instanceof CliError || (error instanceof Error && error.name === 'InstallationError');
  printError(error instanceof Error ? (isExpected ? error.message : (error.stack ?? error.message)) : String(error));
  return error instanceof CliError ? error.exitCode : EXIT_CODES.unavailable;
}
