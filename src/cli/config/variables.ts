// The ${...} forms of VS Code, Cursor and Claude Code.
import { homedir } from 'node:os';
import { basename, dirname, resolve, sep } from 'node:path';

/** The folder that a config file speaks for: its own, or the project that holds its .vscode or .cursor. */
export function workspaceOf(file: string): string {
  const folder = dirname(resolve(file));
  return ['.vscode', '.cursor'].includes(basename(folder)) ? dirname(folder) : folder;
}

/** Throws for a variable that has no value: an empty token or path would fail later, and less clearly. */
export function expand(text: string, key: string, workspace: string): string {
  const builtIn = new Map([
    ['workspaceFolder', workspace],
    ['workspaceRoot', workspace],
    ['workspaceFolderBasename', basename(workspace)],
    ['userHome', homedir()],
    ['pathSeparator', sep],
    ['/', sep],
  ]);
  const forms = /\$\{(?:(env|input|config|command):(?!-))?([\w./()-]+)(?::-([^}]*))?\}/g;
  return text.replace(forms, (whole, kind: string | undefined, name: string, fallback: string | undefined) => {
    if (kind === 'config' || kind === 'command')
      throw new Error(`${key} uses ${whole}, which only VS Code can fill in.`);
    // VS Code would prompt for an input, which a gateway has no terminal for.
    const variable = kind === 'input' ? `GLOVEBOX_INPUT_${name.toUpperCase().replace(/\W/g, '_')}` : name;
    const own = Object.hasOwn(process.env, variable) ? process.env[variable] : undefined;
    const value = (kind ? undefined : builtIn.get(name)) ?? own;
    const result = fallback !== undefined && !value ? fallback : value;
    if (result !== undefined) return result;
    throw new Error(`${key} uses ${whole}, but the environment variable ${variable} is not set.`);
  });
}

export const expandHome = (path: string) => path.replace(/^~(?=$|[\\/])/, () => homedir());
