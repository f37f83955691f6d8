// Keeps one server's OAuth grant in a file that only the user can read.
import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { OAuthTokens } from '@modelcontextprotocol/client';
import { z } from 'zod';
import { isRecord } from '../../../sandbox/json.js';
import { CliError } from '../errors.js';
import { withFileLock } from './file-lock.js';

/** The version of the file's format. A release refuses to use a file with a higher one. */
const FORMAT = 1;

const StoredGrantSchema = z.object({
  format: z.literal(FORMAT),
  /** The MCP server that the tokens are for. */
  serverUrl: z.string(),
  /** What the authorisation server calls that server (RFC 8707). */
  resource: z.string(),
  /** These are fixed at login, so that the MCP server cannot later have the refresh token sent somewhere else. */
  authorizationServer: z.object({
    issuer: z.string(),
    authorization_endpoint: z.string(),
    token_endpoint: z.string(),
    response_types_supported: z.array(z.string()),
    token_endpoint_auth_methods_supported: z.array(z.string()).optional(),
  }),
  client: z.object({
    client_id: z.string(),
    client_secret: z.string().optional(),
    token_endpoint_auth_method: z.string().optional(),
  }),
  scope: z.string().optional(),
  accessToken: z.string(),
  refreshToken: z.string().optional(),
  /** These two are in milliseconds since 1970, and describe the access token. */
  issuedAt: z.number(),
  expiresAt: z.number().optional(),
});

export type Grant = Omit<z.infer<typeof StoredGrantSchema>, 'format' | 'serverUrl'>;

/** Returns the grant with the tokens of a token response. `issuedAt` is when the request for them was sent. */
export function withTokens(
  grant: Omit<Grant, 'accessToken' | 'issuedAt'>,
  tokens: OAuthTokens,
  issuedAt: number,
): Grant {
  return {
    ...grant,
    scope: tokens.scope ?? grant.scope,
    accessToken: tokens.access_token,
    refreshToken: tokens.refresh_token,
    issuedAt,
    // Some servers send 0 for a token that does not expire.
    expiresAt: tokens.expires_in ? issuedAt + tokens.expires_in * 1000 : undefined,
  };
}

/**
 * The file's name is a hash of the server's name and URL. So an entry whose URL changes finds no grant, and two entries
 * for one URL can be logged in to two accounts.
 */
export class GrantFile {
  readonly path: string;
  readonly #serverUrl: string;

  constructor(serverName: string, serverUrl: string | URL) {
    this.#serverUrl = new URL(serverUrl).href;
    const hash = createHash('sha256').update(`${serverName}\n${this.#serverUrl}`).digest('hex');
    this.path = resolve(findGrantFolder(), `${hash.slice(0, 32)}.json`);
  }

  /** A folder that cannot be searched counts as empty, so that servers without OAuth work with any home folder. */
  get exists(): boolean {
    return existsSync(this.path);
  }

  /** Throws a `CliError` if the file cannot be used. The error never quotes the content. */
  async read(): Promise<Grant | undefined> {
    if (!this.exists) return undefined;
    const file = await open(this.path);
    try {
      const isPrivate = process.platform === 'win32' || ((await file.stat()).mode & 0o077) === 0;
      if (!isPrivate) throw new CliError(`Other users have access to ${this.path}. Restrict it with chmod 600.`);
      return this.#parse(await file.readFile());
    } finally {
      await file.close();
    }
  }

  #parse(bytes: Buffer): Grant {
    let content: unknown;
    try {
      content = JSON.parse(new TextDecoder().decode(bytes));
    } catch {
      // The parser's message would quote a token.
    }
    if (isRecord(content) && Number(content.format) > FORMAT) {
      throw new CliError(`${this.path} was written by a newer release of Glovebox.`);
    }
    const { data } = StoredGrantSchema.safeParse(content);
    if (!data) throw new CliError(`${this.path} is damaged.`);
    if (data.serverUrl !== this.#serverUrl) throw new CliError(`${this.path} holds the tokens of another server.`);
    return data;
  }

  /** Replaces the file in one step, so that a reader or a crash never meets half of it. Hold the lock to call this. */
  async write(grant: Grant): Promise<void> {
    const stored = StoredGrantSchema.parse({ ...grant, format: FORMAT, serverUrl: this.#serverUrl });
    const temporaryPath = `${this.path}.${randomUUID()}.tmp`;
    try {
      const file = await open(temporaryPath, 'wx', 0o600);
      await file
        .writeFile(`${JSON.stringify(stored, null, 2)}\n`)
        .then(() => file.sync())
        .finally(() => file.close());
      await rename(temporaryPath, this.path);
    } finally {
      await rm(temporaryPath, { force: true });
    }
  }

  /** Hold the lock to call this, or a refresh in another process could bring the file back. */
  delete(): Promise<void> {
    return rm(this.path, { force: true });
  }

  /** Runs `work` while no other process can change the file. */
  async withLock<T>(work: () => Promise<T>): Promise<T> {
    await mkdir(dirname(this.path), { recursive: true, mode: 0o700 });
    return withFileLock(this.path, work);
  }
}

/** XDG's variables are not used, because MCP clients leave them out when they start `glovebox serve`. */
function findGrantFolder(): string {
  if (process.env.GLOVEBOX_OAUTH_DIR) return process.env.GLOVEBOX_OAUTH_DIR;
  try {
    return join(homedir(), '.glovebox', 'oauth');
  } catch {
    // The user of a container may have no home folder.
    return join('/', '.glovebox', 'oauth');
  }
}
