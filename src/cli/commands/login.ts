// `glovebox login` obtains and stores the OAuth tokens for a server of the config, and `glovebox logout` deletes them.
import { computeScopeUnion } from '@modelcontextprotocol/client';
import { connectMcp } from '../../mcp/client/connect.js';
import type { HttpSource, McpOptions } from '../../mcp/client/options.js';
import { didYouMean } from '../../util/suggest.js';
import { loadConfig } from '../config/config.js';
import type { EntryReader } from '../config/entry-reader.js';
import { CliError, EXIT_CODES, getErrorMessage } from '../errors.js';
import { authorize } from '../oauth/authorize.js';
import { discover } from '../oauth/discovery.js';
import { type Grant, GrantFile } from '../oauth/grant-file.js';
import { describeOAuthError } from '../oauth/requests.js';
import { canLogIn, createAuthProvider, formatCommand } from '../oauth/server-auth.js';
import { type OAuthSettings, readOAuthSettings } from '../oauth/settings.js';
import type { Flags } from '../program.js';
import { requireConfig } from '../server-manager.js';
import { unlessInterrupted } from '../shutdown.js';
import { colorize, pluralize, printStdout, printWarning } from '../terminal.js';

export interface LoginFlags extends Flags {
  /** It is false with --no-browser. */
  browser?: boolean;
  scope?: string;
}

interface Server {
  name: string;
  options: McpOptions & HttpSource;
  reader: EntryReader;
  file: GrantFile;
}

export async function loginCommand(name: string, flags: LoginFlags): Promise<void> {
  const server = await findServer(name, flags);
  const { file, reader } = server;
  let settings: OAuthSettings;
  try {
    settings = readOAuthSettings(reader);
  } catch (error) {
    throw new CliError(`${flags.config}: ${getErrorMessage(error)}`);
  }
  // Taking the lock shows that the tokens can be saved, before the user goes to any trouble.
  await changeFile(file, async () => {});

  const grant = await unlessInterrupted(obtainGrant(server, settings, flags)).catch((error) => {
    const reason = error instanceof CliError ? error.message : describeOAuthError(error);
    throw new CliError(`Could not log in to '${name}'. ${reason}`, EXIT_CODES.failed);
  });
  if (!grant) return;
  await changeFile(file, () => file.write(grant));
  if (grant.refreshToken === undefined && grant.expiresAt !== undefined) {
    printWarning(`The server gave no refresh token, so this login ends at ${new Date(grant.expiresAt).toISOString()}.`);
  }
  await unlessInterrupted(tryLogin(server));
}

export async function logoutCommand(name: string, flags: Flags): Promise<void> {
  const { file } = await findServer(name, flags);
  if (!file.exists) return printStdout(colorize(`You are not logged in to '${name}'.`));
  await changeFile(file, () => file.delete());
  printStdout(colorize(`Deleted the tokens for '${name}'. To revoke them too, use the provider's own settings.`));
}

async function findServer(name: string, flags: Flags): Promise<Server> {
  requireConfig(flags);
  const { servers } = await loadConfig(flags.config);
  const entry = servers.find((server) => server.name === name);
  if (!entry) {
    const names = servers.map((server) => server.name);
    const hint = didYouMean(name, names) || (names.length > 0 ? ` It has: ${names.join(', ')}.` : '');
    throw new CliError(`${flags.config} has no server '${name}'.${hint}`);
  }
  if ('skipped' in entry) throw new CliError(`${flags.config}: the server '${name}' is skipped (${entry.skipped}).`);
  const { options, reader } = await entry.readSettings();
  if (!canLogIn(options)) {
    const problem =
      'url' in options
        ? 'has an Authorization header, which is sent in place of a login. Remove it first'
        : 'is not an MCP server with a "url", so it has no login';
    throw new CliError(`${flags.config}: '${name}' ${problem}.`);
  }
  const connectTimeoutMs = flags.connectTimeoutMs ?? options.connectTimeoutMs;
  return { name, options: { ...options, connectTimeoutMs }, reader, file: new GrantFile(name, options.url) };
}

async function obtainGrant(
  { name, options, file }: Server,
  settings: OAuthSettings,
  flags: LoginFlags,
): Promise<Grant> {
  const discovery = await discover(name, options);
  // A login also repairs a file that cannot be read.
  const earlier = await file.read().catch(() => undefined);
  const { issuer } = discovery.metadata;
  const earlierIssuer = earlier?.authorizationServer.issuer ?? issuer;
  if (settings.client && settings.client.client_id === earlier?.client.client_id && earlierIssuer !== issuer) {
    throw new CliError(
      `It now names ${issuer} as its authorisation server, but its clientId belongs to ${earlierIssuer}. ` +
        `If you expect that, first run: ${formatCommand('logout', name, { config: flags.config })}`,
    );
  }
  const scope = computeScopeUnion(settings.scope ?? discovery.scope, flags.scope && earlier?.scope, flags.scope);
  return authorize(discovery, { ...settings, scope, opensBrowser: flags.browser !== false });
}

function changeFile(file: GrantFile, change: () => Promise<void>): Promise<void> {
  return file.withLock(change).catch((error) => {
    const advice = 'To keep tokens in another folder, set GLOVEBOX_OAUTH_DIR.';
    throw new CliError(`${file.path} cannot be written (${error.code}). ${advice}`, EXIT_CODES.failed);
  });
}

/** Connects with the new tokens, so that the user learns now if the server does not accept them. */
async function tryLogin({ name, options, reader }: Server): Promise<void> {
  const authProvider = createAuthProvider(name, options, reader);
  const module = await connectMcp(name, { ...options, transport: undefined, authProvider }).catch((error) => {
    throw new CliError(`The tokens were saved, but they do not work yet. ${getErrorMessage(error)}`, EXIT_CODES.failed);
  });
  await module.close();
  printStdout(colorize(`Logged in to '${name}', which has ${pluralize(module.tools.length, 'tool')}.`));
}
