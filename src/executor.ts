// The executor is the public entry point to runs. It checks its arguments, and wires the modules, the pool and the store
// to src/run.
import { copyJson, isRecord, toJson } from '../sandbox/json.js';
import { listDeclaredToolsets, type RunContext } from './call/run-context.js';
import { traceRun } from './call/telemetry.js';
import { APPROVAL_ADVICE } from './catalogue/approval-advice.js';
import { DEFAULT_MAX_INSTRUCTION_CHARS, getCatalogue } from './catalogue/catalogue.js';
import { defineSavedScripts } from './catalogue/saved-scripts.js';
import { LearnedShapes } from './catalogue/shapes/index.js';
import { RunFailure } from './core/errors.js';
import { DEFAULT_LIMITS, mergeLimits } from './core/limits.js';
import type { Approval, RunEvent, RunResult } from './core/result.js';
import type { Source } from './core/sources.js';
import {
  ABANDON,
  CLAIM,
  type Executor,
  FIND_DENIED,
  type InternalOptions,
  LIMITS,
  SCOPE,
  SEARCH,
  TOOLSETS,
} from './executor-interface.js';
import {
  CHECK_OPTIONS,
  EXECUTOR_OPTIONS,
  type ExecutionOptions,
  type ExecutorOptions,
  RESUME_OPTIONS,
  RUN_OPTIONS,
} from './executor-options.js';
import { openClaim } from './journal/claim.js';
import { RunRepository } from './journal/run-repository.js';
import { ASSUMED_SEEN, buildResult, createRunSummary } from './journal/run-state.js';
import { withContextDefaults } from './modules/extra.js';
import { filterToolsets } from './modules/filter-toolsets.js';
import { warnOfMisspeltModules } from './modules/misspelt-secrets.js';
import { TOOLSET, type Toolset } from './modules/toolset.js';
import { getPoolInternals } from './pool/pool.js';
import { abandonRun } from './run/abandon.js';
import { checkScript } from './run/check.js';
import { listScope } from './run/list-runs.js';
import { replayRun } from './run/replay.js';
import { resumeRun } from './run/resume.js';
import { buildSavedResult } from './run/saved-result.js';
import { startRun } from './run/start.js';
import { createMemoryStore } from './store/memory.js';
import { checkOptions, is } from './util/check-options.js';
import { randomId } from './util/hash.js';
import { callSafely } from './util/safe-callback.js';
import { getSingleton } from './util/singleton.js';

export * from './executor-interface.js';
export type { CheckOptions, ExecutorOptions, PausedRun, ResumeOptions, RunOptions } from './executor-options.js';

/** Makes `locals` required if the modules declare a type for them. */
type WithLocals<Locals> = undefined extends Locals ? unknown : { locals: unknown };

/** Creates an executor. It is cheap, as it starts no process of its own: make one for each user or request. */
export function createExecutor<Locals = unknown>(options: ExecutorOptions<Locals> & WithLocals<Locals>): Executor {
  checkOptions('The options argument of createExecutor', options, EXECUTOR_OPTIONS);
  const { locals, context, secrets, scope, tools, onApproval, timeZone, typeCheck = true } = options;
  const { maxInstructionChars = DEFAULT_MAX_INSTRUCTION_CHARS, store = getSingleton('store', createMemoryStore) } =
    options;
  const { policy, aroundCall } = options as ExecutorOptions;
  const keepMs = options.history?.keepMs;
  const modules = [...options.modules];
  warnOfMisspeltModules(Object.keys(secrets ?? {}), modules);
  const savedScripts = defineSavedScripts(options.scripts);
  const limits = mergeLimits(DEFAULT_LIMITS, options.limits);
  const pool = getPoolInternals(options.pool, options.tenant ?? scope);

  const advice = policy && maxInstructionChars > APPROVAL_ADVICE.length ? APPROVAL_ADVICE : '';
  const catalogueChars = maxInstructionChars - advice.length;

  function getToolsets(): Toolset[] {
    const toolsets = modules.map((module) => module[TOOLSET]());
    return tools ? filterToolsets(toolsets, tools) : toolsets;
  }
  const catalogue = () => getCatalogue(listDeclaredToolsets(getToolsets(), savedScripts));
  const shapes = new LearnedShapes(scope);
  const search = (query: string) => catalogue().answerSearch(requireString('The query', query), shapes);

  function listModuleTools(name: string): string[] {
    return modules.flatMap((module) => (module.name === name ? [...module[TOOLSET]().tools.keys()] : []));
  }

  function openRepository(runId: string): RunRepository {
    const repository = new RunRepository(store, scope, requireString('A run id', runId));
    repository.keepMs = keepMs;
    return repository;
  }

  /** Wraps one `run` or `resume` in its span, and in its `run_start` and `run_end` events. */
  function execute(
    operation: 'run' | 'resume',
    { signal, onEvent }: ExecutionOptions,
    work: (host: RunContext, emitStart: (runId: string) => void) => Promise<RunResult>,
  ): Promise<RunResult> {
    const emit = onEvent && ((event: RunEvent) => void callSafely('onEvent', () => onEvent(event)));
    const toolsets = getToolsets();
    const host = {
      toolsets,
      listModuleTools,
      savedScripts,
      scope,
      locals,
      context: withContextDefaults(context),
      secrets,
      policy,
      aroundCall,
      signal,
      emit,
    };
    let started = false;
    function emitStart(runId: string): void {
      if (!started) emit?.({ type: 'run_start', runId, resumed: operation === 'resume' });
      started = true;
    }
    const task = traceRun(operation, async () => {
      const result = await work(host, emitStart);
      shapes.learn(result.calls, toolsets);
      // A run that was refused still gets both events.
      emitStart(result.runId);
      emit?.({ type: 'run_end', runId: result.runId, result });
      return result;
    });
    return pool.admission.track(task);
  }

  /** Tells the host of a pause, unless it has already heard of every approval in it. */
  async function announceApprovals(result: RunResult, known: readonly Approval[], options: InternalOptions) {
    if (!onApproval || result.status !== 'paused') return result;
    const knownIds = new Set(known.map(({ id }) => id));
    const deniedIds = new Set(await options[FIND_DENIED]?.(result.approvals));
    const approvals = result.approvals.filter(({ id }) => !deniedIds.has(id));
    const hasNew = approvals.some(({ id }) => !knownIds.has(id));
    if (hasNew) await callSafely('onApproval', () => onApproval({ ...copyJson({ ...result, approvals }), scope }));
    return result;
  }

  return {
    declarations: () => catalogue().declarations(),
    instructions: () => catalogue().instructions(catalogueChars, timeZone) + advice,
    searchNeeded: () => catalogue().searchNeeded(catalogueChars, timeZone),
    search: (query) => search(query).text,
    learnedSchemas: () => shapes.toSchemas(getToolsets()),

    async check(code, given) {
      // In `scripts.map(executor.check)`, the second argument is an index.
      const options = isRecord(given) ? given : {};
      checkOptions('The options argument of check', options, CHECK_OPTIONS);
      const source = requireString('The code', code);
      return checkScript(
        { source, modules: catalogue().declared, hasInput: options.input !== undefined },
        pool,
        limits,
      );
    },

    async run(code, options = {}) {
      checkOptions('The options argument of run', options, RUN_OPTIONS);
      const runId = randomId();
      const request = {
        runId,
        source: requireString('The code', code),
        state: options.state,
        input: toJson(options.input, 'input'),
        timeZone: options.timeZone ?? timeZone,
        seen: options.seen ?? ASSUMED_SEEN,
        // Only a policy reads it, so it is not stored without one.
        userText: (policy && options.userText) ?? '',
        limits: mergeLimits(limits, options.limits),
        typeCheck,
        pool,
        repository: openRepository(runId),
        retryOf: options.retryOf,
      };
      const result = await execute('run', options, (host, emitStart) =>
        startRun({ ...request, host, onAdmitted: () => emitStart(runId) }).catch((error) =>
          buildFailedResult(runId, error, request.source, request.seen),
        ),
      );
      return announceApprovals(result, [], options);
    },

    async resume(runId, options) {
      checkOptions('The options argument of resume', options, RESUME_OPTIONS);
      const request = {
        runId,
        decisions: options.decisions,
        pool,
        repository: openRepository(runId),
        maxWaitMs: limits.timeoutMs,
      };
      let known: Approval[] = [];
      const onLoaded = (approvals: Approval[]) => {
        known = approvals;
      };
      const result = await execute('resume', options, (host, emitStart) => {
        emitStart(runId);
        return resumeRun({ ...request, host, onLoaded }).catch((error) => buildFailedResult(runId, error));
      });
      return announceApprovals(result, known, options);
    },

    async inspect(runId) {
      return openRepository(runId)
        .load()
        .then(
          (saved) => saved && buildSavedResult(saved),
          (error) => buildFailedResult(runId, error),
        );
    },

    list: (options = {}) => listScope(store, scope, options),
    replay: async (runId) =>
      replayRun(openRepository(runId), pool, limits).catch((error) => buildFailedResult(runId, error)),
    discard: async (runId) => openRepository(runId).discard(),
    [TOOLSETS]: getToolsets,
    [CLAIM]: (runId) => openClaim(openRepository(runId)),
    [ABANDON]: async (runId) => abandonRun(openRepository(runId)),
    [LIMITS]: limits,
    [SCOPE]: scope,
    [SEARCH]: search,
  };
}

/** Turns a `RunFailure` into a result, and throws anything else again. */
function buildFailedResult(runId: string, thrown: unknown, code?: string, seen?: readonly Source[]): RunResult {
  if (!(thrown instanceof RunFailure)) throw thrown;
  return buildResult(createRunSummary(runId, code, seen), { status: 'error', error: thrown.error });
}

function requireString(label: string, value: unknown): string {
  is.required(is.string)(value, label);
  return value as string;
}
