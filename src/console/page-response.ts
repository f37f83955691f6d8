// Serves the page as one document. Its policy allows only its own script and style, by their hashes.
import { createHash } from 'node:crypto';
import { once } from '../util/memoize.js';
import assets from './console-assets.cjs';
import { SECURITY_HEADERS } from './http.js';

const ICON =
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" fill="none" stroke="#4f5bd5" stroke-width="2">' +
  '<rect x="2" y="4" width="20" height="16" rx="4"/><circle cx="8.5" cy="13" r="2"/><circle cx="15.5" cy="13" r="2"/></svg>';

const hash = (text: string) => createHash('sha256').update(text).digest('base64');

const buildPage = once(() => {
  const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Glovebox</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">
<style>${assets.style}</style>
<body>
<noscript>The Glovebox console needs JavaScript.</noscript>
<div id="app"></div>
<script type="module">${assets.script}</script>
`;
  const policy = [
    "default-src 'none'",
    `script-src 'sha256-${hash(assets.script)}'`,
    `style-src 'sha256-${hash(assets.style)}'`,
    "connect-src 'self'",
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    // With these two, the browser refuses to parse any string as HTML or run it as code, whatever the page's script does.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ];
  const headers = {
    ...SECURITY_HEADERS,
    'Content-Security-Policy': policy.join('; '),
    'Content-Type': 'text/html; charset=utf-8',
    // `no-transform` asks proxies not to rewrite the script, which would no longer match its hash.
    'Cache-Control': 'no-cache, no-transform',
    ETag: `"${hash(html)}"`,
  };
  return { html, headers };
});

export function servePage(request: Request): Response {
  const { html, headers } = buildPage();
  if (request.headers.get('If-None-Match') === headers.ETag) return new Response(null, { status: 304, headers });
  return new Response(request.method === 'HEAD' ? null : html, { headers });
}
