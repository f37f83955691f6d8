// Installs the package as a user would, in an empty project outside the checkout, and runs the README's first example.
// It checks the packed tarball; with --git, the committed HEAD by its git URL instead.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const root = join(import.meta.dirname, '..');
const project = mkdtempSync(join(tmpdir(), 'glovebox-package-'));

function sh(command, args, options) {
  return execFileSync(command, args, {
    cwd: project,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
    ...options,
  });
}

function packAndLint() {
  const packed = sh('npm', ['pack', '--silent', '--pack-destination', project], { cwd: root });
  const tarball = join(project, packed.trim().split('\n').at(-1));
  const show = { cwd: root, stdio: 'inherit' };
  sh('npx', ['publint', '--strict', tarball], show);
  sh('npx', ['attw', '--profile', 'esm-only', '--format', 'table-flipped', tarball], show);
  return tarball;
}

try {
  const source = process.argv.includes('--git') ? `git+${pathToFileURL(root)}` : packAndLint();
  writeFileSync(join(project, 'package.json'), '{ "private": true }');
  sh('npm', ['install', '--no-audit', '--no-fund', source, 'zod']);

  const readme = readFileSync(join(root, 'README.md'), 'utf8');
  const [, example] = /```js\n(.*?)```/s.exec(readme);
  writeFileSync(join(project, 'first.mjs'), example);
  const expected = [...example.matchAll(/\/\/ → (.*)/g)].map(([, line]) => line);
  // The timeout fails a process that does not exit by itself.
  assert.deepEqual(sh(process.execPath, ['first.mjs'], { timeout: 60_000 }).trim().split('\n'), expected);

  // With none of the optional peers installed, as here, these must still load.
  const entryPoints = ['module', 'mcp', 'openai', 'anthropic', 'redis'].map(
    (name) => `await import('glovebox/${name}');`,
  );
  sh(process.execPath, ['--input-type=module', '-e', entryPoints.join('')]);
  assert.match(sh('npx', ['glovebox', '--help']), /doctor/);
  console.log(`Installed from ${source}, and the README's first example printed what it says.`);
} finally {
  rmSync(project, { recursive: true });
}
