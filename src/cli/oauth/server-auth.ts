// Decides whether a server of the config uses a stored login, and builds its `authProvider`.
import { resolve } from 'node:path';
import { ADVISE, type AdvisingProvider } from '../../mcp/client/auth-provider.js';
import type { HttpSource, McpOptions } from '../../mcp/client/options.js';
import type { EntryReader } from '../config/entry-reader.js';
import type { ServerOptions } from '../config/servers.js';
import { onShutdown } from '../shutdown.js';
import { printWarning } from '../terminal.js';
import { GrantFile } from './grant-file.js';
import { GrantProvider } from './grant-provider.js';

const SHARING_ADVICE =
  'Every user of this gateway would act as the person who logged in, so a login is used only if its entry has "shared": true.';

/** Whether the server is one that a login can be for: an MCP server over HTTP, with no Authorization header of its own. */
export function canLogIn(options: ServerOptions): options is McpOptions & HttpSource {
  return 'url' in options && !Object.keys(options.headers ?? {}).some((name) => /^authorization$/i.test(name));
}

/**
 * A server gets a provider even before anybody has logged in to it. The provider then says how to log in if the server
 * asks for a token, and uses the login as soon as there is one.
 */
export function createAuthProvider(
  name: string,
  { url }: HttpSource,
  reader: EntryReader,
  multiUser = false,
): AdvisingProvider {
  const file = new GrantFile(name, url);
  if (multiUser && !reader.readBoolean('shared')) {
    if (file.exists) printWarning(`The login to '${name}' is not used. ${SHARING_ADVICE}`);
    return { token: async () => undefined, [ADVISE]: () => `Check its credentials. ${SHARING_ADVICE}` };
  }
  // The users of a shared gateway read the command too, and have no use for a path on its host.
  const configPath = multiUser ? undefined : resolve(reader.file.path);
  const provider = new GrantProvider(file, (scope) => formatCommand('login', name, { config: configPath, scope }));
  onShutdown(() => provider.close());
  return provider;
}

/** Formats a command for the user to paste into a shell. A server chooses the scope, so each word is quoted. */
export function formatCommand(command: string, server: string, flags: Record<string, string | undefined>): string {
  const words = Object.entries(flags).flatMap(([flag, value]) => (value ? [`--${flag}`, value] : []));
  return ['glovebox', command, server, ...words].map(quoteForShell).join(' ');
}

function quoteForShell(word: string): string {
  if (/^[\w@+=:,./-]+$/.test(word)) return word;
  // No quotes make these characters plain text in both of Windows' shells. A scope cannot need them.
  if (process.platform === 'win32') return `"${word.replace(/["%$`!\u201c-\u201e]/g, '')}"`;
  return `'${word.replaceAll("'", `'\\''`)}'`;
}
