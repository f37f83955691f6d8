// Loads TypeScript and esbuild from the paths that the host passed, because this process may not search the disk.
import type { CompilerSettings } from '../compile/protocol.js';
import { loadTypeScript } from './load-typescript.js';

export const { installation, codeCache } = JSON.parse(process.argv[2] ?? '') as CompilerSettings;

process.env.ESBUILD_BINARY_PATH = installation.esbuildBinary;
// These tune esbuild's Go runtime. It gets one small script at a time, so more threads cost more than they save.
process.env.GOMAXPROCS = '1';
process.env.GOGC = '400';
export const esbuild = require(installation.esbuild) as typeof import('esbuild');
// esbuild's service starts while TypeScript loads. If it fails to start, its first use reports that.
esbuild.initialize({}).catch(() => {});
export const { ts, buildCodeCache } = loadTypeScript(installation.typescript, codeCache.file);
