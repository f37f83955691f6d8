// Writes the guide's code blocks into a project, runs them, and compares what they print with their `// → ` comments.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ROOT } from '../support/processes.js';
import { hasPostgres } from '../support/stores.js';
import { SERVICES } from './guide-services.js';
import { extractFiles, extractOutput, PAGES } from './pages.js';

const FILES = PAGES.filter((page) => page.startsWith('docs/guide/')).flatMap((page) =>
  extractFiles(page).map((file) => ({ page, ...file })),
);
/** A file that another imports or starts is run as part of that one. Every other file is a program. */
const PROGRAMS = FILES.filter(({ name }) => !FILES.some(({ code }) => code.includes(`'./${name}'`)));

let folder;
let project;
let runner;

beforeAll(() => {
  // The project finds our dependencies in its own node_modules, and Glovebox in the one above it.
  folder = mkdtempSync(join(tmpdir(), 'glovebox-guide-'));
  project = join(folder, 'project');
  for (const path of [project, join(folder, 'node_modules')]) mkdirSync(path);
  symlinkSync(join(ROOT, 'node_modules'), join(project, 'node_modules'));
  symlinkSync(ROOT, join(folder, 'node_modules/glovebox'));
  for (const { name, code } of FILES) writeFileSync(join(project, name), code);

  // The environment is not inherited, so that a developer's own API key cannot turn a test into a paid request.
  const env = { PATH: dirname(process.execPath) };
  runner = fork(join(import.meta.dirname, 'fixtures/run-programs.mjs'), { cwd: project, env, execArgv: [] });
});

afterAll(() => {
  runner.kill('SIGKILL');
  rmSync(folder, { recursive: true });
});

for (const { page, name, code } of PROGRAMS) {
  test.skipIf(code.includes('DATABASE_URL') && !hasPostgres)(`${name} in ${page} prints what it says`, async () => {
    runner.send({ file: join(project, name), ...(await SERVICES[name]?.()) });
    const [reply] = await once(runner, 'message');
    expect(reply).toEqual({ printed: extractOutput(code) });
  });
}

test('the programs leave nothing open, so their process exits by itself', async () => {
  expect(PROGRAMS.map(({ name }) => name)).toEqual(expect.arrayContaining(Object.keys(SERVICES)));
  runner.disconnect();
  expect(await once(runner, 'exit')).toEqual([0, null]);
});
