// Opens the store that --store names. A URL may hold a password, so no message quotes one.
import { closeSync, existsSync, mkdirSync, openSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { ExecutorOptions } from '../executor.js';
import { encryptStore } from '../store/encryption.js';
import { createMemoryStore } from '../store/memory.js';
import { createPostgresStore } from '../store/postgres/index.js';
import { createRedisStore } from '../store/redis/index.js';
import { createSqliteStore, type SqliteDatabase } from '../store/sqlite/index.js';
import type { Store } from '../store/store.js';
import { abortable, withTimeout } from '../util/abort.js';
import { sha256 } from '../util/hash.js';
import type { Config } from './config/config.js';
import { expandHome } from './config/variables.js';
import { CliError, EXIT_CODES, getErrorMessage } from './errors.js';
import { DEFAULT_HISTORY_DAYS, type Flags } from './program.js';
import { colorize, printStderr, printWarning } from './terminal.js';

const CONNECT_TIMEOUT_MS = 10_000;
const MAX_RECONNECT_DELAY_MS = 2000;
const DAY_MS = 86_400_000;

const NO_SQLITE = `Node ${process.versions.node} has no node:sqlite`;
const SQLITE_ADVICE = 'Use Node 22.13 or later, or give --store a Postgres or Redis URL.';

type SqliteModule = { DatabaseSync: new (path: string) => SqliteDatabase };

const loadSqlite = () => process.getBuiltinModule('node:sqlite') as SqliteModule | undefined;

/** The flag overrides a config's own `history`. */
export function chooseHistory({ options }: Config, { historyDays }: Flags): ExecutorOptions['history'] {
  if (historyDays === undefined && options.history) return options.history;
  return { keepMs: (historyDays ?? DEFAULT_HISTORY_DAYS) * DAY_MS };
}

/**
 * Opens the SQLite file of a config. It is not beside the config, where a server with access to that folder would let
 * each user read everybody's runs.
 */
export async function openDefaultStore(configPath: string): Promise<Store> {
  if (!loadSqlite()) {
    printWarning(`${NO_SQLITE}, so runs stay in memory, and are lost when the gateway stops. ${SQLITE_ADVICE}`);
    return createMemoryStore();
  }
  const path = join(homedir(), '.glovebox', 'runs', `${sha256(realpathSync(configPath)).slice(0, 12)}.db`);
  printStderr(colorize(`Runs are stored in ${path}`));
  return openStore(path);
}

/**
 * Opens a store, and reads from it once, so that a wrong location stops the command at its start. Its connections stay
 * open until the process exits, because runs save to it until then.
 */
export async function openStore(location: string, { mustExist = false } = {}): Promise<Store> {
  const { name, open } = chooseDriver(location, mustExist);
  async function connect(): Promise<Store> {
    const store = await open();
    await store.get('health');
    return store;
  }
  const reason = new Error(`It did not answer within ${CONNECT_TIMEOUT_MS} ms.`);
  const store = await withTimeout(CONNECT_TIMEOUT_MS, (signal) => abortable(connect(), signal), { reason }).catch(
    (error) => {
      if (error instanceof CliError) throw error;
      // Node reports a host that refuses on all of its addresses as an error that has only a code.
      const cause = getErrorMessage(error) || String(error?.code);
      throw new CliError(`${name} cannot be opened. ${cause}`, EXIT_CODES.unavailable);
    },
  );
  const keys = process.env.GLOVEBOX_ENCRYPTION_KEY;
  try {
    return keys === undefined
      ? store
      : encryptStore(store, { encryptionKey: keys.split(',').map((key) => key.trim()) });
  } catch (error) {
    throw new CliError(`GLOVEBOX_ENCRYPTION_KEY: ${getErrorMessage(error)}`);
  }
}

function chooseDriver(location: string, mustExist: boolean): { name: string; open(): Promise<Store> } {
  // A mistyped URL or a connection string must not become the name of a file. One letter and a colon is a Windows drive.
  if (!/^\s*["']?[\w+.-]{2,}:|:\/\/|\bpassword=/i.test(location)) {
    const path = resolve(expandHome(location));
    return { name: `The SQLite file ${path}`, open: async () => openSqlite(path, mustExist) };
  }
  const scheme = /^(postgres|postgresql|redis|rediss):\/\//.exec(location)?.[1];
  if (!scheme)
    throw new CliError('--store takes the path of a SQLite file, or a postgres://, redis:// or rediss:// URL.');
  // Unless these are encoded, a part of the password would be taken for the host or the port, and appear in errors.
  if (!URL.canParse(location) || /^[^/]*\/\/[^@]*[/?#].*@/.test(location)) {
    throw new CliError(
      'The URL of --store is not valid. In a password, write / as %2F, ? as %3F, # as %23 and @ as %40.',
    );
  }
  return scheme.startsWith('redis')
    ? { name: 'The Redis store', open: () => openRedis(location) }
    : { name: 'The Postgres store', open: () => openPostgres(location) };
}

function openSqlite(path: string, mustExist: boolean): Store {
  const sqlite = loadSqlite();
  if (!sqlite) throw new CliError(`${NO_SQLITE}. ${SQLITE_ADVICE}`, EXIT_CODES.unavailable);
  if (!existsSync(path)) {
    if (mustExist) throw new CliError(`${path}: no such file.`);
    // Runs hold tools' inputs and results, so only the owner may read them. SQLite gives its other files the same mode.
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    closeSync(openSync(path, 'a', 0o600));
  }
  return createSqliteStore(new sqlite.DatabaseSync(path));
}

async function openPostgres(connectionString: string): Promise<Store> {
  const { default: pg } = await import('pg').catch((error) => explainMissingDriver('pg', error));
  const pool = new pg.Pool({ connectionString, connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
  // The pool replaces an idle connection that fails. A query that fails is reported where it was made.
  return createPostgresStore(pool.on('error', () => {}));
}

async function openRedis(url: string): Promise<Store> {
  const { createClient } = await import('redis').catch((error) => explainMissingDriver('redis', error));
  let hasConnected = false;
  const reconnectStrategy = (attempt: number, cause: Error) =>
    hasConnected ? Math.min(100 * attempt, MAX_RECONNECT_DELAY_MS) : cause;
  // Without a queue, a command fails at once while Redis is down, and cannot land after its run has given up on it.
  const client = createClient({ url, disableOfflineQueue: true, socket: { reconnectStrategy } });
  await client.on('error', () => {}).connect();
  hasConnected = true;
  return createRedisStore(client, { writeAhead: true });
}

function explainMissingDriver(name: string, error: NodeJS.ErrnoException): never {
  if (error.code !== 'ERR_MODULE_NOT_FOUND') throw error;
  const message = `This store needs the package '${name}'. Run \`npm install ${name}\` where Glovebox is installed.`;
  throw new CliError(message, EXIT_CODES.unavailable);
}
