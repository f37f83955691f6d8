// Trusted (host). Runs a child process under bubblewrap: it has no network, sees no other process, and has a read-only
// disk with only the system's libraries and its own code.
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import type { Command } from './child-process.js';
import { isOutOfDescriptors } from './file-descriptors.js';
import { InstallationError } from './find-isolated-vm.js';
import { existsSync } from './fs.js';

/** What Node needs in order to start. The rest of /usr is left out, because apps are often installed in /usr/src. */
const SYSTEM_PATHS = ['/lib', '/lib64', '/usr/lib', '/usr/lib64', '/usr/share/nodejs', '/usr/share/icu'];
const TRIAL_TIMEOUT_MS = 10_000;

/** The path of `bwrap`, once it has been seen to work. */
let workingBinary: string | undefined;

/** Returns the command that runs `command` under bubblewrap. Throws an `InstallationError` if bubblewrap cannot run. */
export function confineWithBubblewrap(command: Command): Command {
  workingBinary ??= findWorkingBinary();
  return { command: workingBinary, args: buildArguments(command), readable: command.readable };
}

function buildArguments({ command, args, readable }: Command): string[] {
  // Node may keep its libraries beside its own folder.
  const paths = [...SYSTEM_PATHS, command, join(dirname(command), '../lib'), ...readable];
  return [
    ...['--unshare-all', '--die-with-parent', '--cap-drop', 'ALL', '--proc', '/proc', '--dev', '/dev'],
    ...paths.flatMap((path) => ['--ro-bind-try', path, path]),
    ...['--remount-ro', '/dev', '--remount-ro', '/', '--', command, ...args],
  ];
}

/** Tries bubblewrap once, because it is often installed where the system forbids the namespaces that it needs. */
function findWorkingBinary(): string {
  if (process.platform !== 'linux') throw buildError('it runs only on Linux.');
  const folders = [...(process.env.PATH ?? '').split(delimiter).filter(isAbsolute), '/usr/bin'];
  const binary = folders.map((folder) => join(folder, 'bwrap')).find((path) => existsSync(path));
  if (!binary) throw buildError('bwrap is not on the PATH. On Debian, run: apt-get install bubblewrap');
  if (!existsSync(`/proc/self/task/${process.pid}/children`)) {
    throw buildError("this kernel does not list a process's children, so the memory of a confined one is unknown.");
  }

  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const args = buildArguments({ command: process.execPath, args: ['--version'], readable: [] });
  const { status, stderr, error } = spawnSync(binary, args, { env: {}, encoding: 'utf8', timeout: TRIAL_TIMEOUT_MS });
  if (status === 0) return binary;
  if (error && isOutOfDescriptors(error)) throw error;
  throw buildError(
    `${binary} failed: ${error?.message ?? (stderr.trim() || `exit code ${status}`)}\n` +
      "It needs unprivileged user namespaces, which Docker's default seccomp profile and some AppArmor rules forbid.",
  );
}

function buildError(problem: string): InstallationError {
  return new InstallationError(`Glovebox cannot confine its processes with bubblewrap: ${problem}`);
}
