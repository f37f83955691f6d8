import { chmodSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { startOAuthServers } from '../../mcp/oauth-server.js';
import { sendJson, startScriptedServer } from '../../mcp/scripted-server.js';
import { eventually, listen } from '../../mcp/support.js';
import { runCli } from '../support.js';
import { logIn, setUp, startLogin } from './support.js';

const tryLogin = (cli, name = 'crm') => runCli(['login', name, '--no-browser'], cli);

/** Returns the settings of a client that was registered in advance, and a config entry for it. */
async function registerClient() {
  const { port, stop } = await listen(() => {});
  await stop();
  const client = {
    client_id: 'team',
    client_secret: 'the-client-secret',
    redirect_uris: [`http://localhost:${port}/callback`],
    grant_types: ['authorization_code', 'refresh_token'],
  };
  return {
    settings: { clients: [client], features: { registration: { enabled: false } } },
    entry: {
      oauth: { clientId: 'team', clientSecret: '${CRM_SECRET}', callbackPort: port, scopes: ['read', 'write'] },
    },
  };
}

describe('glovebox login', () => {
  it('takes a pasted address, and ignores redirects that are not its own', async () => {
    const { cli } = await setUp();
    const { child, redirect, done } = await startLogin(cli);
    const foreign = new URL(redirect);
    foreign.searchParams.set('state', 'another');
    expect((await fetch(foreign)).status).toBe(400);
    child.stdin.write(`${foreign}\n  "${redirect}" \r\n`);
    expect(await done).toMatchObject({ code: 0, stderr: expect.stringContaining("That is not this login's address") });
  });

  it('opens the link with BROWSER, and goes on waiting when its input ends', async () => {
    const { cli } = await setUp();
    const browser = join(cli.cwd, 'browser');
    writeFileSync(browser, '#!/bin/sh\nprintf %s "$1" > link.txt\n', { mode: 0o700 });
    const { child, link, redirect, done } = await startLogin({ ...cli, env: { ...cli.env, BROWSER: browser } }, [
      'crm',
    ]);
    child.stdin.end();
    await eventually(() => expect(readFileSync(join(cli.cwd, 'link.txt'), 'utf8')).toBe(link.href));
    await fetch(redirect);
    expect((await done).code).toBe(0);
  });

  it('uses a client that was registered in advance, and only at its own authorisation server', async () => {
    const { cli, control, readGrant, revokeAccessTokens } = await setUp(await registerClient());
    const withSecret = (CRM_SECRET) => ({ ...cli, env: { ...cli.env, CRM_SECRET } });
    expect((await logIn(withSecret('wrong'))).stderr).toContain('answered invalid_client');
    expect((await logIn(withSecret('the-client-secret'))).code).toBe(0);
    expect(readGrant().scope).toBe('read write');

    const other = await startOAuthServers();
    control.resourceMetadata = { authorization_servers: [other.issuer] };
    await revokeAccessTokens();
    expect((await runCli(['types'], cli)).stdout).toContain('whoami');
    expect(other.seen.authHeaders).toEqual([]);
    expect((await tryLogin(withSecret('the-client-secret'))).stderr).toContain(`It now names ${other.issuer}`);
  });

  it('says so if the user declines, or the redirect is from another issuer', async () => {
    const { cli, control, folder } = await setUp();
    control.user = undefined;
    expect(await logIn(cli)).toMatchObject({ code: 1, stderr: expect.stringContaining('answered access_denied: No.') });

    const { redirect, done } = await startLogin(cli);
    redirect.searchParams.set('iss', 'https://other.example');
    await fetch(redirect);
    const { stderr } = await done;
    expect(stderr).toMatch(/issuer mismatch/i);
    expect(stderr).not.toContain('access_denied');
    expect(readdirSync(folder)).toEqual([]);
  });

  it('refuses an authorisation server that is unsafe or cannot register it', async () => {
    const { cli, control, issuer, url } = await setUp();
    const metadata = await (await fetch(`${issuer}/.well-known/openid-configuration`)).json();
    for (const [change, message] of [
      [{ code_challenge_methods_supported: undefined }, 'does not say that it supports PKCE'],
      [{ authorization_endpoint: 'file:///login' }, 'Its authorisation server must use https'],
      [{ registration_endpoint: undefined }, 'put its id in the entry'],
    ]) {
      control.intercept = (_, response) => sendJson(response, 200, { ...metadata, ...change });
      expect(await tryLogin(cli)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
    }
    control.resourceMetadata = { resource: `${url}-other` };
    expect((await tryLogin(cli)).stderr).toContain('It asks for a token for another server');
  });

  it('names the mistake in a server that has no login', async () => {
    const { cli, url, writeConfig } = await setUp();
    const entries = {
      local: [{ command: 'a' }, 'is not an MCP server with a "url"'],
      keyed: [{ url, headers: { authorization: 'Bearer key' } }, 'has an Authorization header'],
      off: [{ url, disabled: true }, 'is skipped (disabled)'],
      open: [{ url: (await startScriptedServer()).url }, 'It publishes no OAuth metadata'],
      port: [{ url, oauth: { callbackPort: 'x' } }, 'oauth.callbackPort must be a port number'],
      busy: [{ url, oauth: { callbackPort: new URL(url).port } }, 'cannot be opened (EADDRINUSE)'],
      away: [{ url, oauth: { redirectUri: 'https://app.example/back' } }, 'must be an http address on this machine'],
    };
    writeConfig(Object.fromEntries(Object.entries(entries).map(([name, [entry]]) => [name, entry])));
    for (const [name, [, message]] of Object.entries(entries)) {
      expect((await tryLogin(cli, name)).stderr).toContain(message);
    }
    expect(await tryLogin(cli, 'keyd')).toMatchObject({ code: 2, stderr: expect.stringContaining("mean 'keyed'?") });
  });

  it('warns of a login that cannot be refreshed, and replaces a file that others can read', async () => {
    const { cli, findFile, changeGrant } = await setUp({ settings: { issueRefreshToken: () => false } });
    await logIn(cli);
    chmodSync(findFile(), 0o644);
    expect((await runCli(['types'], cli)).stderr).toContain('Other users have access to');
    expect(await logIn(cli)).toMatchObject({ code: 0, stderr: expect.stringContaining('gave no refresh token') });
    changeGrant({ expiresAt: 1 });
    expect((await runCli(['types'], cli)).stderr).toContain(
      'The login has expired. To log in again, run: glovebox login',
    );
  });

  it('ends at Ctrl-C', async () => {
    const { child, done } = await startLogin((await setUp()).cli);
    child.kill('SIGINT');
    expect((await done).code).toBe(130);
  });
});

it('glovebox logout deletes the tokens', async () => {
  const { cli, findFile } = await setUp();
  await logIn(cli);
  const path = findFile();
  expect((await runCli(['logout', 'crm'], cli)).stdout).toContain("Deleted the tokens for 'crm'");
  expect(existsSync(path)).toBe(false);
  expect((await runCli(['logout', 'crm'], cli)).stdout).toContain('not logged in');
});
