// Helpers that log in to a server with the built `glovebox` command.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { followLoginLink, startOAuthServers } from '../../mcp/oauth-server.js';
import { eventually } from '../../mcp/support.js';
import { startCli, withServers } from '../support.js';

/** Starts the servers, and creates a project whose config names the MCP server `crm`. The project is also HOME. */
export async function setUp({ entry, settings } = {}) {
  const servers = await startOAuthServers(settings);
  const { cwd, env } = withServers({ crm: { url: servers.url, ...entry } });
  const folder = join(cwd, '.glovebox/oauth');
  const findFile = () =>
    join(
      folder,
      readdirSync(folder).find((name) => name.endsWith('.json')),
    );
  const readGrant = () => JSON.parse(readFileSync(findFile(), 'utf8'));
  return {
    ...servers,
    cli: { cwd, env: { ...env, HOME: cwd } },
    folder,
    findFile,
    readGrant,
    changeGrant: (fields) => writeFileSync(findFile(), JSON.stringify({ ...readGrant(), ...fields })),
    writeConfig: (mcpServers) => writeFileSync(join(cwd, 'mcp.json'), JSON.stringify({ mcpServers })),
  };
}

/** Starts a login, and follows its link. `redirect` is the address that the browser is sent to at the end. */
export async function startLogin(cli, args = ['crm', '--no-browser']) {
  const login = startCli(['login', ...args], { ...cli, input: null });
  const link = await eventually(() => {
    const [link] = /^http.*(?=\n)/m.exec(login.output.stderr) ?? [];
    if (!link) throw new Error(`No link was printed: ${login.output.stderr}`);
    return new URL(link);
  });
  return { ...login, link, redirect: await followLoginLink(link) };
}

/** Logs in as a user whose browser is on this machine. Resolves to `{ code, stdout, stderr, link }`. */
export async function logIn(cli, args) {
  const { redirect, done, link } = await startLogin(cli, args);
  await (await fetch(redirect)).text();
  return { ...(await done), link };
}
