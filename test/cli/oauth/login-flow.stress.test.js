import { statSync } from 'node:fs';
import { expect, it } from 'vitest';
import { logIn, setUp } from './support.js';

it('logs in with PKCE, and keeps the tokens where only the user can read them', async () => {
  const { cli, url, seen, folder, findFile, readGrant } = await setUp();
  const { code, stdout, stderr, link } = await logIn(cli);
  expect({ code, stdout }).toEqual({ code: 0, stdout: "Logged in to 'crm', which has 4 tools.\n" });
  expect(Object.fromEntries(link.searchParams)).toMatchObject({
    code_challenge_method: 'S256',
    resource: url,
    scope: 'read offline_access',
  });
  const { accessToken, refreshToken } = readGrant();
  expect([accessToken, refreshToken]).toEqual(seen.tokens);
  for (const token of seen.tokens) expect(stderr).not.toContain(token);
  expect([folder, findFile()].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
});
