// Calls the console's handler, which is at the page's own URL.
import type { ApiFailure } from '../api-types.js';

/** The token is kept for this tab only. The key has the path, as one origin may have several consoles. */
const TOKEN_KEY = `glovebox-token:${location.pathname}`;

export type Params = Record<string, string | number | undefined>;

export class ApiError extends Error {
  constructor(readonly failure: ApiFailure['error']) {
    super(failure.message);
  }
}

/** 'signed-out' fires when the handler refuses the user, and 'changed' after a decision. */
export const events = new EventTarget();

export const hasToken = () => sessionStorage.getItem(TOKEN_KEY) !== null;
export const clearToken = () => sessionStorage.removeItem(TOKEN_KEY);

/** Returns false if the text cannot be a token, as it would not fit in a header. */
export function saveToken(text: string): boolean {
  const token = text.trim().replace(/^Bearer\s+/i, '');
  const isValid = /^[ -~]+$/.test(token);
  if (isValid) sessionStorage.setItem(TOKEN_KEY, token);
  return isValid;
}

/** Signs in with `#token=…`, and removes that from the address bar. Returns whether it was there. */
export function takeTokenFromAddress(): boolean {
  const token = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('token');
  if (token === null || !location.hash.startsWith('#token=')) return false;
  saveToken(token);
  history.replaceState(null, '', '#/runs');
  return true;
}

export function formatParams(params: Params): string {
  const given = Object.entries(params).filter(([, value]) => value !== undefined);
  return String(new URLSearchParams(given.map(([name, value]) => [name, String(value)])));
}

export function get<Body>(api: string, params: Params = {}, signal?: AbortSignal): Promise<Body> {
  return send({ api, ...params }, { signal });
}

export function post<Body>(api: string, body: unknown): Promise<Body> {
  return send({ api }, { method: 'POST', body: JSON.stringify(body) });
}

async function send<Body>(params: Params, init: RequestInit): Promise<Body> {
  const headers = new Headers({ 'X-Glovebox-Console': '1' });
  if (init.body) headers.set('Content-Type', 'application/json');
  if (hasToken()) headers.set('Authorization', `Bearer ${sessionStorage.getItem(TOKEN_KEY)}`);
  const response = await fetch(`?${formatParams(params)}`, { ...init, headers }).catch(() => {
    throw new ApiError({ code: 'unreachable', message: 'The server cannot be reached.' });
  });
  const body: unknown = await response.json().catch(() => undefined);
  if (response.ok && body !== undefined) return body as Body;

  // A proxy or the host's own middleware may have answered, in any form.
  const failure = (body as Partial<ApiFailure> | undefined)?.error;
  const code = response.status === 401 ? 'signed_out' : 'unexpected';
  const message = `The server sent an unexpected answer (HTTP ${response.status}). Try reloading the page.`;
  if (response.status === 401 && params.api !== 'session') events.dispatchEvent(new Event('signed-out'));
  throw new ApiError(typeof failure?.message === 'string' ? failure : { code, message });
}
