// Helpers that start `glovebox serve --http` and `glovebox console`, and use the console's API.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { TOKENS } from '../gateway/support.js';
import { eventually } from '../mcp/support.js';
import { ROOT } from '../support/processes.js';
import { createProject, startCli } from './support.js';

export const CONSOLE_TOKENS = { kim: 'console-token-of-kim', vic: 'console-token-of-vic' };

export const TEAM = {
  tokens: TOKENS,
  console: {
    tokens: {
      kim: { token: CONSOLE_TOKENS.kim, role: 'approver' },
      vic: { token: CONSOLE_TOKENS.vic, role: 'viewer' },
    },
  },
};

/**
 * Creates a project whose `mail.send` and `mail.pay` add a line to a file, and whose `mail.wait` ends once the file `go`
 * exists. Only `pay` needs approval. Returns the options for `startCli`, and a function that reads those lines.
 */
export function createTeamProject(gateway) {
  const config = `
    import { appendFileSync, existsSync } from 'node:fs';
    import { setTimeout as sleep } from 'node:timers/promises';
    import { defineModule, getModuleContext } from '${pathToFileURL(join(ROOT, 'dist/index.js'))}';
    const log = (tool) => (_, extra) => appendFileSync('log', tool + ' by ' + getModuleContext(extra).userId + '\\n');
    const wait = async () => { console.log('Waiting'); while (!existsSync('go')) await sleep(20); };
    const mail = defineModule('mail')
      .registerFunction('send', {}, log('send'))
      .registerFunction('pay', {}, log('pay'))
      .registerFunction('wait', { annotations: { readOnlyHint: true } }, wait);
    const admin = defineModule('mail.admin').registerFunction('purge', {}, log('purge'));
    const policy = ({ tool }) => (tool === 'pay' ? 'ask' : 'allow');
    export default { modules: [mail, admin], policy, typeCheck: false, gateway: ${JSON.stringify(gateway)} };`;
  const cwd = createProject({ 'team.mjs': config });
  const readLog = () => (existsSync(join(cwd, 'log')) ? readFileSync(join(cwd, 'log'), 'utf8').trim().split('\n') : []);
  return { cwd, env: { HOME: cwd, GLOVEBOX_CONFIG: 'team.mjs' }, readLog };
}

/** Starts `serve` or `console` on a free port, and waits until it answers. */
export async function startHttp([command, ...flags], options) {
  const cli = startCli([command, '--http', '0', ...flags], options);
  await eventually(() => expect(cli.output.stderr).toContain('Console: '));
  const origin = `http://127.0.0.1:${/Listening on .*:(\d+)/.exec(cli.output.stderr)[1]}`;
  return { ...cli, origin, url: `${origin}/mcp` };
}

export function callConsole(origin, token, query, body) {
  const headers = { authorization: `Bearer ${token}`, 'x-glovebox-console': '1', 'content-type': 'application/json' };
  const init = body ? { method: 'POST', body: JSON.stringify(body), headers: { ...headers, origin } } : { headers };
  return fetch(`${origin}/?${new URLSearchParams(query)}`, init);
}

export async function readRun(origin, token, id, scope) {
  return (await callConsole(origin, token, { api: 'run', id, scope })).json();
}

/** Approves a run's first call in the console, and returns the status of that request. */
export async function approveInConsole(origin, token, runId, scope = 'ann') {
  const decisions = { [(await findApprovalId(origin, token, runId, scope)) ?? 'none']: { approved: true } };
  return (await callConsole(origin, token, { api: 'decide' }, { runId, scope, decisions })).status;
}

const findApprovalId = async (...address) => (await readRun(...address)).result?.approvals[0].id;
