import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { readConfig, withEntry } from './config-support.js';

const mcpServers = { a: { command: 'x' }, b: { command: 'x' } };

describe("another client's restriction", () => {
  it.each([
    [{ mcp: { excluded: ['A'] } }, 'listed in mcp.excluded'],
    [{ mcp: { allowed: ['a', 'b'], excluded: ['a'] } }, 'listed in mcp.excluded'],
    [{ mcp: { allowed: ['b'] } }, 'not listed in mcp.allowed'],
    [{ allowMCPServers: ['b'] }, 'not listed in allowMCPServers'],
    [{ excludeMCPServers: ['a'], mcp: { allowed: [] } }, 'listed in excludeMCPServers'],
    [{ disabledMcpServers: ['a'] }, 'listed in disabledMcpServers'],
    [{ disabledMcpServers: { a: { command: 'x' } } }, 'listed in disabledMcpServers'],
    [{ disabledMcpjsonServers: ['a'] }, 'listed in disabledMcpjsonServers'],
    [{ deniedMcpServers: [{ serverName: 'a' }] }, 'listed in deniedMcpServers'],
    [{ allowedMcpServers: [{ serverName: 'b' }] }, 'not listed in allowedMcpServers'],
  ])('skips the one server under %j', async (settings, reason) => {
    expect(await readConfig({ mcpServers, ...settings })).toMatchObject({ a: reason, b: { command: 'x' } });
  });

  it.each([
    { admin: { mcp: { enabled: false } } },
    { 'chat.mcp.enabled': false },
    { 'chat.mcp.access': 'none' },
    { allowedMcpServers: [] },
  ])('skips every server under %j', async (settings) => {
    expect(await readConfig({ mcpServers, ...settings })).toMatchObject({
      a: expect.any(String),
      b: expect.any(String),
    });
  });

  it("comes from the nearest of Claude Code's projects", async () => {
    const [here, above] = [process.cwd(), dirname(process.cwd())];
    const disable = (name) => ({ disabledMcpServers: [name] });
    for (const projects of [
      { [above]: disable('b'), [here]: disable('a') },
      { [above]: disable('a'), [join(here, 'other')]: disable('b') },
    ]) {
      const expected = { a: 'listed in disabledMcpServers', b: { command: 'x' } };
      expect(await readConfig({ mcpServers, projects }, '.claude.json')).toMatchObject(expected);
    }
  });

  it.each([
    [{ tools: ['read'] }, ['read'], []],
    [{ tools: [] }, [], []],
    [{ tools: ['*'] }, undefined, []],
    [{ tools: '*' }, undefined, []],
    [{ tools: ['*'], include: ['read'] }, ['read'], []],
    [{ tools: ['read', 'rm'], include: ['read'], includeTools: ['mv'] }, ['read'], []],
    [{ include: ['read'], includeTools: ['mv'] }, ['read', 'mv'], []],
    [{ tools: [{ name: 'read', description: 'Reads' }] }, undefined, []],
    [{ tools: { rm: { enabled: false }, mv: false, read: { enabled: true } } }, undefined, ['rm', 'mv']],
    [{ enabled_tools: ['read'], disabled_tools: ['rm'], sandboxEnabled: false }, ['read'], ['rm']],
  ])('selects the tools under %j', async (fields, include, exclude) => {
    const { a } = await readConfig(withEntry({ command: 'x', ...fields }));
    expect([a.include, a.exclude, a.policy]).toEqual([include, exclude, undefined]);
  });

  it.each([
    [{ permissions: { deny: ['mcp__a__rm', 'Bash(rm:*)', 'mcp__ab'], ask: ['mcp__a__r*'] } }, ['deny', 'ask', 'allow']],
    [{ permissions: { deny: ['mcp__a'], allow: ['mcp__a__get'] } }, ['deny', 'deny', 'deny']],
    [{ tools: { exclude: ['rm', 'a__read', 'b__get'] } }, ['deny', 'deny', 'allow']],
    [{ excludeTools: ['mcp_a_get'] }, ['allow', 'allow', 'deny']],
    [{ tools: { confirmationRequired: ['mcp_a_rm'] } }, ['ask', 'allow', 'allow']],
  ])('decides calls under %j', async (settings, expected) => {
    const { a } = await readConfig({ mcpServers, ...settings });
    const verdicts = ['rm', 'read', 'get'].map((tool) => a.policy({ tool }));
    expect(verdicts.map((verdict) => (verdict.deny ? 'deny' : verdict))).toEqual(expected);
  });

  it.each([
    [withEntry({ command: 'x', sandboxEnabled: true }), "a.sandboxEnabled asks for VS Code's sandbox"],
    [withEntry({ command: 'x', sandboxEnabled: 'yes' }), 'sandboxEnabled must be true or false'],
    [withEntry({ command: 'x', tools: 'read, rm' }), 'a.tools must be an array'],
    [{ mcpServers, mcp: { excluded: 'a' } }, 'mcp.excluded must be an array'],
    [{ mcpServers, deniedMcpServers: [{ serverCommand: ['x'] }] }, 'cannot match one by command or URL'],
    [{ mcpServers, permissions: { deny: 'mcp__a' } }, 'permissions.deny must be an array'],
  ])('is refused where it cannot be honoured (%#)', async (content, message) => {
    await expect(readConfig(content)).rejects.toThrow(message);
  });
});
