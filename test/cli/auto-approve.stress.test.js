import { describe, expect, it } from 'vitest';
import { startScriptedServer, textResult } from '../mcp/scripted-server.js';
import { createProject, runCli } from './support.js';

const TOOLS = ['a', 'b', 'c', 'd'].map((name) => ({ name }));
const CALL_ALL = `await Promise.allSettled([${TOOLS.map(({ name }) => `modules.s.${name}()`)}])`;
const FLAG = '--use-auto-approve';

/** Calls every tool with nobody to answer questions. `allowed` names those that were called all the same. */
async function callAll(entry, args, formatConfig = (mcpServers) => ['mcp.json', { mcpServers }]) {
  const called = [];
  const { url } = await startScriptedServer({
    'tools/list': () => ({ result: { tools: TOOLS } }),
    'tools/call': ({ params }) => called.push(params.name) && { result: textResult() },
  });
  const [name, content] = formatConfig({ s: { url, ...entry } });
  const cwd = createProject({ [name]: content, 'all.ts': CALL_ALL });
  const { stderr } = await runCli(['run', 'all.ts', '--config', name, '--no-type-check', ...args], { cwd });
  return { allowed: called.sort().join(''), stderr };
}

describe('autoApprove and alwaysAllow', () => {
  it('spare only the tools that they name from the question', async () => {
    expect((await callAll({ autoApprove: ['a', 'c*'], alwaysAllow: ['b'] }, [FLAG])).allowed).toBe('ab');
    expect((await callAll({ alwaysAllow: true }, [FLAG, '--ask'])).allowed).toBe('abcd');
  });

  it("never override the config's rules", async () => {
    const entry = { autoApprove: ['*'], tools: { a: { approval_mode: 'prompt' } } };
    const permissions = { deny: ['mcp__s__b'], ask: ['mcp__s__c'] };
    expect((await callAll(entry, [FLAG], (mcpServers) => ['mcp.json', { mcpServers, permissions }])).allowed).toBe('d');
  });

  it('never override the policy of a config in code', async () => {
    const formatConfig = (mcpServers) => [
      'config.mjs',
      `export const mcpServers = ${JSON.stringify(mcpServers)};
       export const policy = ({ tool }) => ({ a: 'ask', b: { deny: 'No.' } })[tool] ?? 'allow';`,
    ];
    expect((await callAll({ autoApprove: ['*'] }, [FLAG], formatConfig)).allowed).toBe('cd');
  });

  it('are ignored without the flag, with a warning unless they are empty', async () => {
    const { allowed, stderr } = await callAll({ autoApprove: ['a'], alwaysAllow: [] }, ['--ask']);
    expect(allowed).toBe('');
    expect(stderr.match(/warning: .*/g)).toEqual([
      `warning: mcp.json: mcpServers.s.autoApprove is ignored. To apply it, pass ${FLAG}.`,
    ]);
  });

  it('stop a server for a mistake only with the flag', async () => {
    expect((await callAll({ autoApprove: 'a' }, [])).allowed).toBe('abcd');
    expect((await callAll({ autoApprove: 'a' }, [FLAG])).stderr).toContain('autoApprove must be an array');
  });
});
