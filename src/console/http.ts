// Reads the console's requests and writes its responses.

const MAX_BODY_BYTES = 2 ** 20;

/** These go on every response. No other site may frame it or load it, and no browser may guess at its type. */
export const SECURITY_HEADERS = {
  'Content-Security-Policy': "default-src 'none'; frame-ancestors 'none'; sandbox",
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  // With `no-referrer`, a browser may send `Origin: null` even to the page's own origin.
  'Referrer-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
  'X-Frame-Options': 'DENY',
};

/** A failure whose message is meant for the person at the page. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export const badRequest = (message: string) => new HttpError(400, 'bad_request', message);

export function respondWithJson(body: unknown, status = 200, headers: Record<string, string> = {}): Response {
  return Response.json(body, { status, headers: { ...SECURITY_HEADERS, 'Cache-Control': 'no-store', ...headers } });
}

/**
 * Refuses a request that a page of another origin made, since the browser may have added the user's cookie to it.
 *
 * A form cannot send the custom header, and another origin's script can only if CORS allows it. The host's app may allow
 * just that, so the browser's own report is checked too. Browsers send `Sec-Fetch-Site` only over HTTPS and to
 * localhost. Elsewhere, `Origin` must name the host that was asked.
 */
export function refuseCrossOrigin({ headers, url }: Request): void {
  const site = headers.get('Sec-Fetch-Site');
  const origin = headers.get('Origin');
  const host = headers.get('Host') ?? new URL(url).host;
  const isSameOrigin =
    site === null ? origin === null || origin.replace(/^https?:\/\//, '') === host : site === 'same-origin';
  if (!isSameOrigin) {
    const advice = 'Behind a proxy, serve the console over HTTPS, or pass the Host header on unchanged.';
    throw new HttpError(403, 'cross_origin', `The request came from another origin. ${advice}`);
  }
  if (!headers.has('X-Glovebox-Console')) {
    throw new HttpError(403, 'cross_origin', 'The request lacks the header X-Glovebox-Console.');
  }
}

export async function readJsonBody({ body }: Request): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > MAX_BODY_BYTES) throw new HttpError(413, 'too_large', 'The request is larger than 1 MB.');
    chunks.push(chunk);
  }
  try {
    return JSON.parse(new TextDecoder().decode(Buffer.concat(chunks)));
  } catch {
    throw badRequest("The request's body is not JSON.");
  }
}

export function requireParam(params: URLSearchParams, name: string): string {
  const value = params.get(name);
  if (value === null) throw badRequest(`The parameter '${name}' is missing.`);
  return value;
}

export function readIndexParam(params: URLSearchParams, name: string): number {
  const value = params.get(name) ?? '0';
  if (!/^\d{1,9}$/.test(value)) throw badRequest(`The parameter '${name}' must be a whole number.`);
  return Number(value);
}
