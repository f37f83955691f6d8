// Trusted (host). Finds the isolated-vm package, and explains what to do when it cannot be used.
// Only workers load the package. The host just passes them its path.
import nodeModule from 'node:module';
import { dirname, join } from 'node:path';
import packagePaths from '../keep-glovebox-in-serverExternalPackages.cjs';
import { existsSync, readFileSync } from './fs.js';
import {
  ADVISORY,
  hasSecurityFix,
  PREBUILT_NODES,
  RECOMMENDED_NODE,
  selectIsolatedVmVersion,
} from './isolated-vm-version.js';

export interface IsolatedVmPackage {
  folder: string;
  version: string;
  /** The paths that a worker must be allowed to read in order to load the package. */
  readable: string[];
}

/** A package or file that Glovebox needs is missing or unusable. */
export class InstallationError extends Error {
  override readonly name = 'InstallationError';
}

const NODE_MAJOR = Number.parseInt(process.versions.node, 10);
const SUITABLE_VERSION = selectIsolatedVmVersion(process.versions.node);
const NODE_HAS_FIXED_VERSION = SUITABLE_VERSION.major > 5;
/** The major version of Node for each `NODE_MODULE_VERSION` that a fixed isolated-vm can be compiled for. */
const NODE_BY_ABI: Record<string, number> = { 127: 22, 131: 23, 137: 24, 141: 25, 147: 26 };

/**
 * Throws an `InstallationError` if the package is missing, needs a later Node, or lacks a security fix that this Node
 * could have. Any other version is accepted, because only a worker can tell whether it loads.
 */
export function findIsolatedVm(): IsolatedVmPackage {
  const installed = readInstalledPackage();
  if (!installed) {
    throw buildIsolatedVmError(
      'isolated-vm is not installed. A package manager skips it when it needs a later Node or fails to compile.',
    );
  }
  const { folder, version, major } = installed;
  refusePlugAndPlay(folder);
  if (NODE_MAJOR < (PREBUILT_NODES[major]?.[0] ?? 0)) {
    throw buildIsolatedVmError(`isolated-vm ${version} was made for another version of Node.`);
  }
  if (hasSecurityFix(version)) return { folder, version, readable: [folder, ...findLoaderPaths(folder)] };
  if (NODE_HAS_FIXED_VERSION || major !== SUITABLE_VERSION.major) {
    const mismatch = major === SUITABLE_VERSION.major ? '' : ' was made for another version of Node, and';
    throw buildIsolatedVmError(`isolated-vm ${version}${mismatch} has no fix for ${ADVISORY}.`);
  }
  warnAboutVulnerabilityOnce(version);
  return { folder, version, readable: [folder] };
}

function readInstalledPackage(): { folder: string; version: string; major: number } | undefined {
  try {
    const folder = dirname(packagePaths.isolatedVm());
    const { version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as { version: string };
    return { folder, version, major: Number.parseInt(version, 10) };
  } catch {
    return undefined;
  }
}

/** Returns what a worker reads to load node-gyp-build, with which isolated-vm 6 and later choose their binary. */
function findLoaderPaths(folder: string): string[] {
  const { realpathSync } = process.getBuiltinModule('node:fs');
  const searched = nodeModule.createRequire(join(folder, 'package.json')).resolve.paths('node-gyp-build') ?? [];
  const loader = searched.map((path) => join(path, 'node-gyp-build')).find((path) => existsSync(path));
  if (!loader) throw buildIsolatedVmError('node-gyp-build, which isolated-vm needs, is not installed.');
  // Under pnpm the loader is a link, and Node's permission model checks both the link and its target.
  // The loader looks for /etc/alpine-release to tell musl from glibc.
  return [...new Set([loader, realpathSync(loader)]), '/etc/alpine-release'];
}

/**
 * Throws an `InstallationError` if Yarn's Plug'n'Play manages `path`. Packages are then read from zip archives by a
 * hook in the host, and a confined process has neither that hook nor the right to read the archives.
 */
export function refusePlugAndPlay(path: string): void {
  // Yarn adds this function: https://yarnpkg.com/advanced/pnpapi
  const { findPnpApi } = nodeModule as { findPnpApi?: (path: string) => object | null };
  if (!findPnpApi?.(path)) return;
  throw new InstallationError(
    "Glovebox cannot run scripts under Yarn's Plug'n'Play, because its confined processes need real files.\n" +
      'Set `nodeLinker: node-modules` in .yarnrc.yml, and run `yarn install`.',
  );
}

/** Builds an error that states the problem, the Node that the installed package suits, and the commands that fix it. */
export function buildIsolatedVmError(problem: string): InstallationError {
  const rightNodes = findRightNodes(problem);
  const lines = [`Glovebox cannot run scripts: ${problem}`, `This is Node ${process.version}, at ${process.execPath}.`];
  if (rightNodes.length > 0) {
    lines.push(
      `Start Glovebox with Node ${rightNodes.join(' or ')}, which the installed isolated-vm was built for. ` +
        "If another program starts it, such as an MCP client, give that program the full path of that Node's binary.",
    );
  }
  if (NODE_HAS_FIXED_VERSION) {
    const lead = rightNodes.length > 0 ? `To stay on Node ${NODE_MAJOR} instead, run:` : 'Fix it with:';
    lines.push(lead, describeInstall(SUITABLE_VERSION.range));
  } else if (rightNodes.length === 0) {
    lines.push(
      `No isolated-vm for Node ${NODE_MAJOR} has the fix for ${ADVISORY}. Switch to Node ${RECOMMENDED_NODE}, and then run:`,
      describeInstall(selectIsolatedVmVersion(String(RECOMMENDED_NODE)).range),
    );
  }
  return new InstallationError(lines.join('\n'));
}

/** Returns the other majors of Node on which the installed package would load, provided that it has the security fix. */
function findRightNodes(problem: string): number[] {
  const installed = readInstalledPackage();
  if (!installed || !hasSecurityFix(installed.version)) return [];
  // When a binary was compiled for another Node, the error from loading it gives that Node's ABI first.
  const [, abi = ''] = /NODE_MODULE_VERSION (\d+)/.exec(problem) ?? [];
  const compiledFor = NODE_BY_ABI[abi];
  const nodes = compiledFor ? [compiledFor] : (PREBUILT_NODES[installed.major] ?? []);
  return nodes.includes(NODE_MAJOR) ? [] : nodes;
}

/** From version 12, npm builds a package only if `allowScripts` names it. Earlier versions accept the field too. */
function describeInstall(range: string): string {
  return (
    '\n  npm pkg set --json allowScripts.isolated-vm=true\n' +
    `  npm install "isolated-vm@${range}" && npm rebuild isolated-vm\n\n` +
    "For pnpm and Yarn, see Glovebox's docs/reference/installation.md. In a checkout of Glovebox itself, run " +
    '`npm run setup` instead. If your app is bundled, keep glovebox out of the bundle ' +
    "(Next.js: serverExternalPackages: ['glovebox'])."
  );
}

/** This is a global flag, so that several copies of Glovebox in one process warn only once between them. */
const WARNED = Symbol.for('glovebox.warnedOfEngine');

function warnAboutVulnerabilityOnce(version: string): void {
  if (WARNED in globalThis) return;
  Object.defineProperty(globalThis, WARNED, { value: true });
  process.emitWarning(
    `isolated-vm ${version}, the last for Node ${NODE_MAJOR}, has no fix for ${ADVISORY}. ` +
      `Glovebox's docs/reference/security.md says what mitigates it. Run production on Node ${RECOMMENDED_NODE}.`,
    { code: 'GLOVEBOX_UNFIXED_ENGINE' },
  );
}
