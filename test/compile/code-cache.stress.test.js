// Tests the code cache on copies of the installation, so that other tests' compilers do not share it.
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { ROOT } from '../support/processes.js';

async function install() {
  const root = mkdtempSync(join(tmpdir(), 'glovebox-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const typescript = 'node_modules/typescript/lib/typescript.js';
  for (const part of ['package.json', 'dist', 'node_modules/typescript/package.json', typescript]) {
    cpSync(join(ROOT, part), join(root, part), { recursive: true });
  }
  for (const name of ['zod', 'fastest-levenshtein', 'lru-cache', 'esbuild']) {
    symlinkSync(join(ROOT, 'node_modules', name), join(root, 'node_modules', name));
  }
  const { createExecutor, createPool } = await import(join(root, 'dist/index.js'));
  /** Checks a script on a new compiler, and returns the compiler's arguments. */
  const start = async () => {
    let args;
    const wrapCommand = (command) => {
      ({ args } = command);
      return command;
    };
    const pool = createPool({ wrapCommand });
    const diagnostics = await createExecutor({ modules: [], pool }).check('return missing');
    await pool.close();
    expect(diagnostics).toMatchObject([{ code: 'unknown_name' }]);
    return args;
  };
  const folder = join(root, 'node_modules/.cache/glovebox');
  const file = join(folder, `typescript-${process.version}-${process.arch}.bin`);
  return { start, root, folder, file, typescript: join(root, typescript) };
}

it('leaves one file after two first starts at once, which a later compiler uses and may not write', async () => {
  const { start, folder, file } = await install();
  await Promise.all([start(), start()]);
  expect(readdirSync(folder)).toHaveLength(1);
  const { ino } = statSync(file);
  const args = await start();
  expect(statSync(file).ino).toBe(ino);
  expect(args).toContain(`--allow-fs-read=${file}`);
  expect(args.join(' ')).not.toContain('--allow-fs-write');
});

it.each([
  ['is empty', ({ file }) => writeFileSync(file, '')],
  ['is damaged', ({ file }) => writeFileSync(file, readFileSync(file).fill(7, 100_000, 200_000))],
  [
    'was made for another TypeScript of the same length',
    ({ typescript }) => writeFileSync(typescript, readFileSync(typescript, 'utf8').replace('Copyright', 'COPYRIGHT')),
  ],
])('replaces a cache that %s', async (_, spoil) => {
  const installed = await install();
  await installed.start();
  spoil(installed);
  const { ino } = statSync(installed.file);
  await installed.start();
  expect(statSync(installed.file).ino).not.toBe(ino);
});

it('works where the folder cannot be created', async () => {
  const { start, root, file } = await install();
  writeFileSync(join(root, 'node_modules/.cache'), '');
  expect(await start()).not.toContain(`--allow-fs-read=${file}`);
});
