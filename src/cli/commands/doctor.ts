// `glovebox doctor` checks the installation and the config. It tries each thing for real: it runs scripts in the
// sandbox and starts every server.
import { readFile, readlink } from 'node:fs/promises';
import { findIsolatedVm } from '../../../sandbox/host/find-isolated-vm.js';
import { listProcessTree } from '../../../sandbox/host/process-tree.js';
import { createExecutor } from '../../executor.js';
import { PACKAGE_INFO } from '../../mcp/constants.js';
import { type Module, TOOLSET } from '../../modules/toolset.js';
import { createPool, getPoolInternals, type Pool } from '../../pool/pool.js';
import { type Config, loadConfig } from '../config/config.js';
import { choosePool, readGatewayConfig } from '../config/gateway.js';
import { EXIT_CODES, getErrorMessage } from '../errors.js';
import type { Flags } from '../program.js';
import { ServerManager, type StartResult } from '../server-manager.js';
import { onShutdown, unlessInterrupted } from '../shutdown.js';
import { colorize, formatDuration, pluralize, printJson, printStdout } from '../terminal.js';

interface Finding {
  subject: string;
  status: 'ok' | 'warning' | 'failed' | 'skipped';
  detail: string;
}

const STATUS_STYLES = { ok: 'green', warning: 'yellow', failed: 'red', skipped: 'dim' } as const;
const SHARING = {
  all: ['skipped', 'tenants share workers; the pool option workerPerTenant keeps them apart'],
  tenant: ['ok', 'a worker serves only one tenant'],
  none: ['ok', 'a worker serves only one run'],
} as const;
const HOST_GLOBALS = ['process', 'require', 'fetch', 'WebAssembly', 'SharedArrayBuffer'];

export async function doctorCommand(flags: Flags): Promise<void> {
  // Warnings are reported as findings, so they must not also be printed.
  process.removeAllListeners('warning');
  const findings = await unlessInterrupted(collectFindings(flags));
  if (!findings) return;
  if (findings.some(({ status }) => status === 'failed')) process.exitCode = EXIT_CODES.failed;
  if (flags.json) return printJson(findings);

  const width = Math.max(...findings.map(({ subject }) => subject.length));
  for (const { subject, status, detail } of findings) {
    const text = `${subject.padEnd(width)}  ${detail.replace(/\n(?=.)/g, `\n${' '.repeat(width + 11)}`)}`;
    printStdout(`${colorize(status.padEnd(7), STATUS_STYLES[status], process.stdout)}  ${colorize(text)}`);
  }
}

async function collectFindings(flags: Flags): Promise<Finding[]> {
  const versions: Finding[] = [
    { subject: 'Glovebox', status: 'ok', detail: PACKAGE_INFO.version },
    { subject: 'Node', status: 'ok', detail: `${process.version} on ${process.platform} ${process.arch}` },
  ];
  const reportFailure = (subject: string) => (error: unknown) => [
    createFinding(subject, false, getErrorMessage(error)),
  ];
  const loading = flags.config ? loadConfig(flags.config) : Promise.resolve(undefined);
  const parts = [
    checkSandbox().catch(reportFailure('Engine')),
    // A config that does not load is reported once, by the last part.
    loading.then(checkOptionalWalls, () => []).catch(reportFailure('Pool')),
    loading.then((config) => checkConfig(config, flags)).catch(reportFailure('Config')),
  ];
  return [...versions, ...(await Promise.all(parts)).flat()];
}

const createFinding = (subject: string, passed: boolean, detail: string): Finding => ({
  subject,
  status: passed ? 'ok' : 'failed',
  detail,
});

async function checkSandbox(): Promise<Finding[]> {
  const { version } = findIsolatedVm();
  const engine: Finding = version.startsWith('5.')
    ? {
        subject: 'Engine',
        status: 'warning',
        detail: `isolated-vm ${version}, which has no fix for GHSA-864f-rcv7-6rh4. Use Node 22 or later.`,
      }
    : createFinding('Engine', true, `isolated-vm ${version}`);

  const commandLines: string[][] = [];
  const pool = createPool({
    workers: 1,
    wrapCommand(command) {
      commandLines.push(command.args);
      return command;
    },
  });
  onShutdown(() => pool.close());
  const executor = createExecutor({ modules: [], pool });
  const probe = await executor.run(`return ${JSON.stringify(HOST_GLOBALS)}.filter((name) => name in globalThis)`);
  if (probe.status === 'error') return [engine, createFinding('Sandbox', false, probe.error.message)];
  const exposedGlobals = probe.status === 'ok' ? String(probe.value) : 'unknown';

  const { workers, compilers } = pool.stats();
  const environments = await Promise.all(
    [...workers, ...compilers].map(({ pid }) => readFile(`/proc/${pid}/environ`, 'utf8').catch(() => undefined)),
  );
  const usesPermissions = commandLines.every((args) => args.some((arg) => /^--(experimental-)?permission$/.test(arg)));
  const hasVariables = environments.join('') !== '';
  const loop = await executor.run('for (;;);', { limits: { cpuMs: 50 } });
  const stopped = loop.status === 'error' && loop.error.kind === 'timeout';
  return [
    engine,
    createFinding(
      'Sandbox',
      !exposedGlobals,
      exposedGlobals ? `scripts can reach ${exposedGlobals}` : `no ${HOST_GLOBALS.join(', ')}`,
    ),
    createFinding(
      'Processes',
      usesPermissions,
      `worker and compiler run ${usesPermissions ? 'under' : 'without'} Node's permission model`,
    ),
    environments.includes(undefined)
      ? { subject: 'Environment', status: 'skipped', detail: "this system does not show a process's variables" }
      : createFinding(
          'Environment',
          !hasVariables,
          `worker and compiler see ${hasVariables ? 'some' : 'no'} variables`,
        ),
    createFinding('Limits', stopped, `an endless loop was ${stopped ? '' : 'not '}stopped`),
  ];
}

/** Reports the walls that a pool's options put up. One that is down is `skipped`, unless the config asks for it. */
async function checkOptionalWalls(config: Config | undefined): Promise<Finding[]> {
  // A config with no such section may use the gateway's keys for something else.
  const gateway = config?.file?.root.gateway === undefined ? {} : readGatewayConfig(config.file);
  const pool = config && (config.options.pool || gateway.pool) ? choosePool(config, gateway) : undefined;
  const [status, detail] = SHARING[getPoolInternals(pool).workers.sharing];
  return [await checkConfinement(pool), { subject: 'Tenants', status, detail }];
}

async function checkConfinement(pool: Pool | undefined): Promise<Finding> {
  const subject = 'Confinement';
  if (pool && (await hasNoNetwork(pool)))
    return { subject, status: 'ok', detail: 'worker and compiler have no network' };
  const advice = await hasNoNetwork(createPool({ workers: 1, confine: 'bubblewrap' })).then(
    () => "bubblewrap works here, so set the pool option confine: 'bubblewrap'",
    getErrorMessage,
  );
  return { subject, status: 'skipped', detail: `a script that escaped its isolate would have the network\n${advice}` };
}

/** Starts the pool's processes, and returns whether each is in another network namespace than this one. */
async function hasNoNetwork(pool: Pool): Promise<boolean> {
  onShutdown(() => pool.close());
  await pool.warm();
  if (process.platform !== 'linux') return false;
  const { workers, compilers } = pool.stats();
  // Under a wrapper, the confined process is the last descendant.
  const pids = [workers[0], compilers[0]].map((child) => child && listProcessTree(child.pid).at(-1));
  const [own, ...others] = await Promise.all(['self', ...pids].map((pid) => readlink(`/proc/${pid}/ns/net`)));
  return !others.includes(own as string);
}

async function checkConfig(config: Config | undefined, flags: Flags): Promise<Finding[]> {
  if (!config) return [{ subject: 'Config', status: 'skipped', detail: 'pass --config to check its servers' }];
  const startResults = await Promise.all(new ServerManager(config, flags).startResults);
  return [
    createFinding('Config', true, String(flags.config)),
    ...config.options.modules.map((module) => describeModule(module, '')),
    ...startResults.map(describeServer),
  ];
}

function describeServer(result: StartResult): Finding {
  if ('skipped' in result) return { subject: result.name, status: 'skipped', detail: result.skipped };
  if ('error' in result) return createFinding(result.name, false, getErrorMessage(result.error));
  return describeModule(result.module, `, ready in ${formatDuration(result.durationMs)}`);
}

function describeModule(module: Module, suffix: string): Finding {
  const { name: subject, warnings } = module;
  const detail = [pluralize(module[TOOLSET]().tools.size, 'tool') + suffix, ...warnings].join('\n');
  return { subject, status: warnings.length > 0 ? 'warning' : 'ok', detail };
}
