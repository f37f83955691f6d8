// Reads the keys that only Codex's config.toml has. Codex has no variables: these keys name environment variables instead.
import { getAt } from './config-file.js';
import type { EntryReader } from './entry-reader.js';
import { getEnv } from './variables.js';

export const CODEX_KEYS = [
  ...['env_vars', 'http_headers', 'env_http_headers', 'bearer_token_env_var'],
  ...['startup_timeout_sec', 'startup_timeout_ms', 'scopes'],
];

/** Returns the variables that `env_vars` passes on to the server. As in Codex, one that is not set is left out. */
export function readCodexEnv(reader: EntryReader): Record<string, string> {
  const items = reader.fields.env_vars ?? [];
  if (!Array.isArray(items)) throw reader.createError('env_vars', 'an array of names');
  const entries = items.flatMap((item, index) => {
    const name = getAt(item, ['name']) ?? item;
    if (typeof name !== 'string' || (getAt(item, ['source']) ?? 'local') !== 'local') {
      throw reader.createError(`env_vars[${index}]`, 'the name of a local environment variable');
    }
    const value = getEnv(name);
    return value === undefined ? [] : [[name, value] as const];
  });
  return Object.fromEntries(entries);
}

/** As in Codex, a header whose variable is not set is left out, but a bearer token is required. */
export function readCodexHeaders(reader: EntryReader): Record<string, string> {
  if ('bearer_token' in reader.fields) {
    throw new Error(`${reader.key}.bearer_token is not supported, here or in Codex. Use bearer_token_env_var.`);
  }
  const entries = Object.entries(reader.readRecord('http_headers'));
  for (const [header, variable] of Object.entries(reader.readRecord('env_http_headers'))) {
    const value = getEnv(variable);
    if (value?.trim()) entries.push([header, value]);
  }
  if ('bearer_token_env_var' in reader.fields) {
    const token = getEnv(reader.readString('bearer_token_env_var'));
    // The error does not quote the name, because people paste the token itself there by mistake.
    if (!token) throw reader.createError('bearer_token_env_var', 'the name of an environment variable that is set');
    entries.push(['Authorization', `Bearer ${token}`]);
  }
  // Header names ignore case, and a later one must replace an earlier one.
  return Object.fromEntries(entries.map(([header, value]) => [header.toLowerCase(), value]));
}

export function readCodexTimeoutMs(reader: EntryReader): number | undefined {
  const [key, unitMs] =
    'startup_timeout_sec' in reader.fields ? ['startup_timeout_sec', 1000] : ['startup_timeout_ms', 1];
  const value = reader.fields[key];
  if (value === undefined) return undefined;
  if (typeof value !== 'number' || !(value > 0)) throw reader.createError(key, 'a positive number');
  return Math.ceil(value * unitMs);
}
