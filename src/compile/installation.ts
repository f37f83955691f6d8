// Trusted (host). Finds the files that a compiler process needs. The host itself loads none of them.
// Each one is named by a string literal, because that is how a bundler's file tracing knows to ship it.

import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InstallationError, refusePlugAndPlay } from '../../sandbox/host/find-isolated-vm.js';
import { accessSync } from '../../sandbox/host/fs.js';
import packagePaths from '../../sandbox/keep-glovebox-in-serverExternalPackages.cjs';

/** Besides its code cache, these are the only files that a compiler process is allowed to read. */
export interface Installation {
  /** The bundle of src/checker. */
  entry: string;
  /** The type declarations of a script's globals. */
  library: string;
  typescript: string;
  esbuild: string;
  esbuildBinary: string;
}

function buildInstallationError(problem: string): InstallationError {
  return new InstallationError(
    `Glovebox cannot compile scripts: ${problem}\n` +
      'Install it again on this platform, with optional dependencies. If your app is bundled, keep glovebox out of ' +
      "the bundle (Next.js: serverExternalPackages: ['glovebox']).",
  );
}

/** Throws an `InstallationError` if any of the files is missing, or is one that a confined process cannot read. */
export function findInstallation(): Installation {
  const installation = resolveFiles();
  refusePlugAndPlay(installation.entry);
  return installation;
}

function resolveFiles(): Installation {
  try {
    const esbuild = packagePaths.esbuild();
    const binaryManifest = createRequire(esbuild).resolve(`@esbuild/${process.platform}-${process.arch}/package.json`);
    const installation = {
      entry: fileURLToPath(new URL('./compiler.cjs', import.meta.url)),
      library: fileURLToPath(new URL('./library.txt', import.meta.url)),
      typescript: packagePaths.typescript(),
      esbuild,
      esbuildBinary: join(dirname(binaryManifest), process.platform === 'win32' ? 'esbuild.exe' : 'bin/esbuild'),
    };
    for (const file of Object.values(installation)) accessSync(file);
    return installation;
  } catch (error) {
    // Only the first line is kept, because Node adds the require stack after it.
    throw buildInstallationError(String(error instanceof Error ? error.message : error).replace(/\n.*/s, ''));
  }
}
