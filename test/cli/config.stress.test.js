import { describe, expect, it } from 'vitest';
import { fixtureServer } from '../mcp/support.js';
import { createProject, runCli } from './support.js';

describe('a config in code', () => {
  it('may be TypeScript outside any project, with imports, options and servers', async () => {
    const cwd = createProject({
      'tools/maths.ts': `import { defineModule } from 'glovebox';
        import { z } from 'zod';
        enum Factor { Two = 2 }
        export const maths = defineModule('maths')
          .registerFunction('double', { inputSchema: { n: z.number() }, outputSchema: z.number() }, ({ n }) => n * Factor.Two);`,
      'glovebox.config.ts': `import type { Policy } from 'glovebox';
        import { maths } from './tools/maths.js';
        console.log('loading', import.meta.url);
        setInterval(() => {}, 1000);
        const policy: Policy = ({ module }) => (module === 'maths' ? 'allow' : { deny: 'Not today' });
        export default { modules: [maths], policy, mcpServers: { s: ${JSON.stringify(fixtureServer('plain'))} } };`,
    });
    const input = 'return [await modules.maths.double({ n: 2 }), await modules.s.whoami({}).catch((e) => e.reason)]';
    const { code, stdout, stderr } = await runCli(['run', '-', '-c', 'glovebox.config.ts'], { cwd, input });
    expect([code, JSON.parse(stdout)]).toEqual([0, [4, 'denied']]);
    expect(stderr).toContain('glovebox.config.ts');
  });

  it('has secrets under a misspelt name reported once, but not those of a server that is down or off', async () => {
    const mcpServers = { mail: fixtureServer('plain'), down: { command: './none' }, off: { disabled: true } };
    const secrets = Object.fromEntries(
      ['mail', 'mial', 'down', 'off'].map((name) => [name, { KEY: `key of ${name}` }]),
    );
    const cwd = createProject({ 'c.mjs': `export default ${JSON.stringify({ mcpServers, secrets })}` });
    const input = 'return Object.values((await modules.mail.whoami({})).meta).some((own: any) => own.KEY)';
    const { stdout, stderr } = await runCli(['run', '-', '-q', '-c', 'c.mjs'], { cwd, input });
    expect(stdout).toBe('true\n');
    expect(stderr.match(/^.*secrets.*$/gim)).toEqual([expect.stringMatching(/'mial'.*Did you mean 'mail'/)]);
  });

  it('has a misspelt option named', async () => {
    const cwd = createProject({ 'c.mjs': 'export const modules = []; export const polcy = () => "ask";' });
    const stderr = expect.stringContaining("c.mjs: a config has no 'polcy'. Did you mean 'policy'");
    expect(await runCli(['types', '-c', 'c.mjs'], { cwd })).toEqual({ code: 2, stdout: '', stderr });
  });
});
