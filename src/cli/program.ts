// Declares the commands and their flags. Each command's code is imported only when it runs, so that --help is fast.
import { Command, InvalidArgumentError, Option } from 'commander';
import type { Json } from '../../sandbox/json.js';
import { DEFAULT_LIMITS, type Limits, mergeLimits } from '../core/limits.js';
import { PACKAGE_INFO } from '../mcp/constants.js';
import { is } from '../util/check-options.js';
import { getErrorMessage } from './errors.js';
import { writeStdout } from './output.js';

export interface Flags extends Partial<Limits> {
  config?: string;
  connectTimeoutMs?: number;
  maxInstructionChars?: number;
  verbose?: boolean;
  quiet?: boolean;
  json?: boolean;
  input?: Json;
  ask?: boolean;
  useAutoApprove?: boolean;
  typeCheck?: boolean;
  http?: number;
  host?: string;
  drainMs?: number;
  store?: string;
  historyDays?: number;
}

export const DEFAULT_CONSOLE_PORT = 4983;
export const DEFAULT_HISTORY_DAYS = 30;
/** Kubernetes kills a process 30 seconds after SIGTERM, and the servers need a few of those to stop. */
export const DEFAULT_DRAIN_MS = 20_000;

const LIMIT_DESCRIPTIONS: Record<keyof Limits, string> = {
  timeoutMs: 'wall time of a script',
  cpuMs: 'time that a script may compute',
  memoryMb: "a script's heap",
  compileMs: 'checking and transpiling',
  graceMs: 'time for a write in flight when a run ends',
  pauseMs: 'how long a run waits for approval',
  retryMs: 'how long a failed run can be retried',
  maxCalls: 'tool calls in a run',
  maxConcurrentCalls: 'tool calls at once',
  maxTimers: 'timers in a run',
  maxSourceBytes: 'size of the script',
  maxToolInputBytes: "size of a tool's input",
  maxToolInputValues: "values in a tool's input",
  maxToolResultBytes: "size of a tool's result",
  maxLogBytes: 'size of the logs',
  maxAttachmentBytes: 'size of the files that a script attaches',
  maxReturnBytes: 'size of the returned value',
  maxStateBytes: 'size of the state',
  maxJournalBytes: 'all the data that a run moves',
  maxStoredBytes: 'size of a paused or failed run',
};

const HELP_FOOTER = `
The config file is the one that Claude, Codex, Copilot, Cursor, Gemini CLI or
VS Code already uses for MCP servers, or a TypeScript or JavaScript file that
exports modules.

Examples:
  glovebox types --config .cursor/mcp.json
  glovebox run report.ts --config .vscode/mcp.json --ask
  glovebox serve --http 8080 --config team.json --ask
  echo 'return 1 + 1' | glovebox run -

Exit codes:
  0    success
  1    the script failed, check or doctor found a fault, or output was lost
  2    a mistake in the command line or the config file
  3    no server started, or scripts cannot run here
  130  interrupted`;

export function createProgram(): Command {
  const program = new Command('glovebox')
    .description('Run TypeScript against typed, validated tools, in a sandbox.')
    .version(PACKAGE_INFO.version)
    .addOption(new Option('-c, --config <file>', 'the MCP servers or modules to use').env('GLOVEBOX_CONFIG'))
    .addOption(createNumberOption('connectTimeoutMs', 'time for a server to start (default: 30000)'))
    .option('-v, --verbose', 'show what servers write to standard error')
    .configureOutput({ writeOut: writeStdout })
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('(add --help for the usage)')
    .addHelpText('after', HELP_FOOTER)
    .exitOverride();

  const getFlags = (command: Command) => command.optsWithGlobals<Flags>();
  const importCatalogue = () => import('./commands/catalogue.js');
  const importLogin = () => import('./commands/login.js');
  const serverArgument = ['<server>', "the server's name in the config"] as const;
  const scriptArgument = ['<file>', 'the script, or - for standard input'] as const;

  program
    .command('types')
    .description('print the TypeScript declarations of every tool')
    .action(async (_, command) => (await importCatalogue()).typesCommand(getFlags(command)));

  program
    .command('search')
    .description('print the declarations of the tools that best match')
    .argument('<words...>', 'a few words about the task, or the name of a tool')
    .action(async (words, _, command) => (await importCatalogue()).searchCommand(words.join(' '), getFlags(command)));

  program
    .command('check')
    .description('type-check a script without running it')
    .argument(...scriptArgument)
    .addOption(createInputOption())
    .option('--json', 'print the diagnostics as JSON')
    .action(async (file, _, command) => (await import('./commands/check.js')).checkCommand(file, getFlags(command)));

  const run = program
    .command('run')
    .description('run a script, and print what it returns as JSON')
    .argument(...scriptArgument)
    .addOption(createInputOption())
    .option('--json', 'print the whole result: status, value, calls and logs')
    .action(async (file, _, command) => (await import('./commands/run.js')).runCommand(file, getFlags(command)));

  const serve = program
    .command('serve')
    .description('start an MCP server whose clients run scripts against every tool')
    .addOption(createPortOption('serve a team over HTTP, with the console, in place of stdio'))
    .addOption(createNumberOption('maxInstructionChars', 'past this size, give the model an index to search'))
    .addOption(
      createNumberOption('historyDays', `how long the store keeps a run (default: ${DEFAULT_HISTORY_DAYS})`, (days) =>
        is.wholeNumber(1, 36_525)(days, 'historyDays'),
      ),
    )
    .action(async (_, command) => {
      const flags = getFlags(command);
      if (flags.http === undefined) return (await import('./commands/serve.js')).serveCommand(flags);
      return (await import('./commands/serve-http.js')).serveHttpCommand(flags);
    });

  const consoleCommand = program
    .command('console')
    .description("serve a web page of a store's runs; with a config, people can approve them there")
    .addOption(createPortOption(`the port to listen on (default: ${DEFAULT_CONSOLE_PORT})`))
    .action(async (_, command) => (await import('./commands/console.js')).consoleCommand(getFlags(command)));

  for (const command of [serve, consoleCommand]) {
    command
      .addOption(new Option('--store <location>', 'a SQLite file, or a Postgres or Redis URL').env('GLOVEBOX_STORE'))
      .option('--host <address>', 'the address to listen on (default: 127.0.0.1)')
      .addOption(
        createNumberOption('drainMs', `time for runs to end after SIGTERM (default: ${DEFAULT_DRAIN_MS})`, (ms) =>
          is.wholeNumber(0, 86_400_000)(ms, 'drainMs'),
        ),
      );
  }

  for (const command of [run, serve, consoleCommand]) {
    command
      .option('--ask', 'ask before any call that may write')
      .option(
        '--use-auto-approve',
        "as --ask, except for the tools in the config's autoApprove and alwaysAllow",
        false,
      );
  }

  for (const command of [run, serve]) {
    command
      .option('-q, --quiet', 'leave out the timeline of calls and logs')
      .option('--no-type-check', 'run scripts without checking their types');
    for (const [name, description] of Object.entries(LIMIT_DESCRIPTIONS) as [keyof Limits, string][]) {
      const check = (value: number) => mergeLimits(DEFAULT_LIMITS, { [name]: value });
      command.addOption(
        createNumberOption(name, `${description} (default: ${DEFAULT_LIMITS[name]})`, check).helpGroup('Limits:'),
      );
    }
  }

  program
    .command('login')
    .description('log in to an MCP server that uses OAuth')
    .argument(...serverArgument)
    .option('--no-browser', 'only print the link, to open on any machine')
    .option('--scope <scopes>', 'more scopes to ask for, separated by spaces')
    .action(async (server, _, command) => (await importLogin()).loginCommand(server, getFlags(command)));

  program
    .command('logout')
    .description("delete a server's tokens from this machine")
    .argument(...serverArgument)
    .action(async (server, _, command) => (await importLogin()).logoutCommand(server, getFlags(command)));

  program
    .command('doctor')
    .description("check Node, the engine, the sandbox and each server's health")
    .option('--json', 'print the findings as JSON')
    .action(async (_, command) => (await import('./commands/doctor.js')).doctorCommand(getFlags(command)));

  return program;
}

function createInputOption(): Option {
  return new Option('--input <json>', "the script's `input`, as JSON").argParser((text) => {
    try {
      return JSON.parse(text);
    } catch (error) {
      throw new InvalidArgumentError(`It must be JSON. ${getErrorMessage(error)}`);
    }
  });
}

function createPortOption(description: string): Option {
  return new Option('--http <port>', description).argParser((text) => {
    if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
    throw new InvalidArgumentError('It must be a port from 0 to 65535. An address goes in --host.');
  });
}

/** Builds a numeric flag: `timeoutMs` becomes `--timeout-ms <n>`. `check` throws if the value is out of range. */
function createNumberOption(
  name: string,
  description: string,
  check = (value: number): unknown => is.wholeNumber()(value, name),
) {
  const flag = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  return new Option(`--${flag} <n>`, description).argParser((text) => {
    if (!/^\d[\d_]*$/.test(text)) throw new InvalidArgumentError('It must be a whole number, with no unit.');
    const value = Number(text.replaceAll('_', ''));
    try {
      check(value);
    } catch (error) {
      // The message starts with the option's name. Commander names the flag itself.
      throw new InvalidArgumentError(getErrorMessage(error).replace(/^\S+/, 'It'));
    }
    return value;
  });
}
