// Builds the two `authenticate` functions of the HTTP commands, from the config and the environment. One is for MCP
// clients and one for the console, and no credential passes both.
import { randomBytes } from 'node:crypto';
import type { ConsoleIdentity } from '../../console/options.js';
import { createJwtAuthenticator } from '../../gateway/jwt.js';
import type { GatewayUser } from '../../gateway/options.js';
import { checkToken, createTokenAuthenticator } from '../../gateway/tokens.js';
import { createNameMatcher } from '../../modules/name-patterns.js';
import type { GatewayConfig } from '../config/gateway.js';
import { CliError, getErrorMessage } from '../errors.js';

/** The ids of whoever has GLOVEBOX_TOKEN and GLOVEBOX_CONSOLE_TOKEN, or the tokens that are made in their place. */
export const DEFAULT_USER = 'default';
const DEFAULT_APPROVER = 'admin';

export interface Credentials<Identity> {
  authenticate(request: Request): Promise<Identity | undefined>;
  /** The token that was made because none is configured. It must be printed. */
  madeToken: string | undefined;
}

export function readCredentials(config: GatewayConfig): {
  users: Credentials<GatewayUser>;
  console: Credentials<ConsoleIdentity>;
} {
  const { jwt, console: { tokens: consoleEntries = {}, jwt: consoleJwt } = {} } = config;
  try {
    const named = Object.fromEntries(Object.entries(consoleEntries).map(([id, { token }]) => [id, token]));
    const userTokens = collectTokens(config.tokens ?? {}, 'GLOVEBOX_TOKEN', DEFAULT_USER, Boolean(jwt));
    const consoleTokens = collectTokens(named, 'GLOVEBOX_CONSOLE_TOKEN', DEFAULT_APPROVER, Boolean(consoleJwt));
    refuseSharedTokens(userTokens.byId, consoleTokens.byId);

    const findUser = createTokenAuthenticator(userTokens.byId);
    const verifyUser = jwt && createJwtAuthenticator({ ...jwt, excludedAudience: consoleJwt?.audience });
    const findPerson = createTokenAuthenticator(consoleTokens.byId);
    const verifyPerson = createConsoleJwtAuthenticator(config);
    return {
      users: {
        madeToken: userTokens.made,
        authenticate: async (request) => findUser(request) ?? verifyUser?.(request),
      },
      console: {
        madeToken: consoleTokens.made,
        async authenticate(request) {
          const id = findPerson(request)?.id;
          // The one id that has no entry is the default approver's.
          return id === undefined ? verifyPerson?.(request) : { id, role: consoleEntries[id]?.role ?? 'approver' };
        },
      },
    };
  } catch (error) {
    throw new CliError(getErrorMessage(error));
  }
}

/** Adds the token of an environment variable to the named ones. If nobody could sign in, it makes one. */
function collectTokens(named: Record<string, string>, variable: string, defaultId: string, hasJwt: boolean) {
  const given = process.env[variable];
  if (given !== undefined) {
    checkToken(given, variable);
    if (Object.hasOwn(named, defaultId))
      throw new Error(`${variable} and the config both give '${defaultId}' a token.`);
    return { byId: { ...named, [defaultId]: given } };
  }
  if (hasJwt || Object.keys(named).length > 0) return { byId: named };
  const made = randomBytes(32).toString('base64url');
  return { byId: { [defaultId]: made }, made };
}

function refuseSharedTokens(userTokens: Record<string, string>, consoleTokens: Record<string, string>): void {
  const forConsole = new Set(Object.values(consoleTokens));
  const [id] = Object.entries(userTokens).find(([, token]) => forConsole.has(token)) ?? [];
  if (id === undefined) return;
  throw new Error(`The token of the user '${id}' is also a token of the console. The console needs tokens of its own.`);
}

function createConsoleJwtAuthenticator({ jwt, console: { jwt: own } = {} }: GatewayConfig) {
  if (!jwt || !own) return undefined;
  // The scopes are those of MCP clients.
  const verify = createJwtAuthenticator({ ...jwt, scopes: [], audience: own.audience, excludedAudience: jwt.audience });
  const isApprover = createNameMatcher(own.approvers ?? []);
  const isViewer = createNameMatcher(own.viewers ?? []);
  return async (request: Request): Promise<ConsoleIdentity | undefined> => {
    const id = (await verify(request))?.id;
    if (id === undefined || !(isApprover(id) || isViewer(id))) return undefined;
    return { id, role: isApprover(id) ? 'approver' : 'viewer' };
  };
}
