// Reads the "oauth" key of a server's entry. It has the names of Claude Code and Gemini CLI, and accepts Codex's too.
import { isRecord } from '../../../sandbox/json.js';
import { didYouMean } from '../../util/suggest.js';
import { EntryReader } from '../config/entry-reader.js';
import { printWarning } from '../terminal.js';
import { isLoopback } from './requests.js';

export interface OAuthSettings {
  /** Set if the client was registered in advance. */
  client: { client_id: string; client_secret: string | undefined } | undefined;
  /** Replaces the scopes that the server asks for. */
  scope: string | undefined;
  /** Where the browser returns to. By default, any free port is used. */
  redirectUri: string | undefined;
}

/** Gemini CLI's `enabled` needs no meaning here, because only a login reads these settings. */
const KEYS = ['clientId', 'clientSecret', 'scopes', 'callbackPort', 'redirectUri', 'enabled'];
const KEYS_BY_CODEX_KEY = new Map([
  ['client_id', 'clientId'],
  ['client_secret', 'clientSecret'],
  ['callback_port', 'callbackPort'],
  ['callback_url', 'redirectUri'],
]);

export function readOAuthSettings(entry: EntryReader): OAuthSettings {
  // Codex has `scopes` in the entry itself.
  const { oauth = {}, scopes } = entry.fields;
  if (!isRecord(oauth) && oauth !== true) throw entry.createError('oauth', 'an object, such as { "clientId": "…" }');
  const given = Object.entries(oauth).map(([key, value]) => [KEYS_BY_CODEX_KEY.get(key) ?? key, value]);
  const reader = new EntryReader({ scopes, ...Object.fromEntries(given) }, `${entry.key}.oauth`, entry.file);
  for (const key of Object.keys(reader.fields).filter((key) => !KEYS.includes(key))) {
    printWarning(`${entry.file.path}: ${reader.key}.${key} is ignored.${didYouMean(key, KEYS)}`);
  }
  const read = (key: string) => (key in reader.fields && reader.readString(key)) || undefined;
  const clientId = read('clientId');
  const clientSecret = read('clientSecret');
  if (clientSecret && !clientId) throw new Error(`${reader.key} has a clientSecret, but no clientId.`);
  return {
    client: clientId ? { client_id: clientId, client_secret: clientSecret } : undefined,
    scope: Array.isArray(reader.fields.scopes) ? reader.readList('scopes').join(' ') || undefined : read('scopes'),
    redirectUri: toRedirectUri(read('redirectUri'), read('callbackPort'), reader),
  };
}

function toRedirectUri(uri: string | undefined, port: string | undefined, reader: EntryReader): string | undefined {
  if (port && !(/^[1-9]\d*$/.test(port) && Number(port) < 2 ** 16)) {
    throw reader.createError('callbackPort', 'a port number, from 1 to 65535');
  }
  if (uri && !(URL.canParse(uri) && new URL(uri).protocol === 'http:' && isLoopback(new URL(uri)))) {
    throw reader.createError('redirectUri', 'an http address on this machine, such as http://localhost:7777/callback');
  }
  return port ? Object.assign(new URL(uri ?? 'http://localhost/callback'), { port }).href : uri;
}
