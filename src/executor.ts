// The executor is the public entry point to runs. It checks its arguments, and wires the modules, the pool and the store
// to src/run.
import { copyJson, toJson } from '../sandbox/json.js';
import { listDeclaredToolsets, type RunContext } from './call/run-context.js';
import { traceRun } from './call/telemetry.js';
import { APPROVAL_ADVICE } from './catalogue/approval-advice.js';
import { DEFAULT_MAX_INSTRUCTION_CHARS, getCatalogue, type SearchAnswer } from './catalogue/catalogue.js';
import { defineSavedScripts } from './catalogue/saved-scripts.js';
import { type LearnedSchemas, LearnedShapes } from './catalogue/shapes/index.js';
import { RunFailure } from './core/errors.js';
import { DEFAULT_LIMITS, type Limits, limitError, mergeLimits } from './core/limits.js';
import type { Approval, Diagnostic, RunEvent, RunResult } from './core/result.js';
import type { Source } from './core/sources.js';
import {
  CHECK_OPTIONS,
  type CheckOptions,
  EXECUTOR_OPTIONS,
  type ExecutionOptions,
  type ExecutorOptions,
  RESUME_OPTIONS,
  type ResumeOptions,
  RUN_OPTIONS,
  type RunOptions,
} from './executor-options.js';
import { type Claim, openClaim } from './journal/claim.js';
import { RunRepository } from './journal/run-repository.js';
import { ASSUMED_SEEN, buildResult, createRunSummary } from './journal/run-state.js';
import { withContextDefaults } from './modules/extra.js';
import { filterToolsets } from './modules/filter-toolsets.js';
import { warnOfMisspeltModules } from './modules/misspelt-secrets.js';
import { TOOLSET, type Toolset } from './modules/toolset.js';
import type { Permit } from './pool/admission.js';
import { getPoolInternals } from './pool/pool.js';
import { abandonRun } from './run/abandon.js';
import { type ListOptions, listScope, type RunPage } from './run/list-runs.js';
import { replayRun } from './run/replay.js';
import { resumeRun } from './run/resume.js';
import { buildSavedResult } from './run/saved-result.js';
import { startRun } from './run/start.js';
import { createMemoryStore } from './store/memory.js';
import { checkOptions, is } from './util/check-options.js';
import { randomId } from './util/hash.js';
import { callSafely } from './util/safe-callback.js';
import { getSingleton } from './util/singleton.js';

export type { CheckOptions, ExecutorOptions, PausedRun, ResumeOptions, RunOptions } from './executor-options.js';

export const TOOLSETS: unique symbol = Symbol.for('glovebox.toolsets');

export const LIMITS: unique symbol = Symbol.for('glovebox.limits');

export const CLAIM: unique symbol = Symbol.for('glovebox.claim');

export const ABANDON: unique symbol = Symbol.for('glovebox.abandon');

export const SCOPE: unique symbol = Symbol.for('glovebox.scope');

export const SEARCH: unique symbol = Symbol.for('glovebox.search');

/** In the options of `run` or `resume`, finds the approvals that the caller will deny at once, so nobody is told of them. */
export const FIND_DENIED: unique symbol = Symbol.for('glovebox.findDenied');

export type InternalOptions = ExecutionOptions & { [FIND_DENIED]?: (approvals: Approval[]) => Promise<string[]> };

export interface Executor {
  /** Returns the TypeScript declarations of all the modules. */
  declarations(): string;
  /** Returns the text that tells a model how to write scripts. It fits in `maxInstructionChars`. */
  instructions(): string;
  /** Whether `instructions()` returns an index, so that the model needs a `search_modules` tool. */
  searchNeeded(): boolean;
  /** Returns the declarations of the tools that best match the query. */
  search(query: string): string;
  /** Returns a JSON Schema for each tool with no `outputSchema` that has answered in this scope, by module and tool. */
  learnedSchemas(): LearnedSchemas;
  /** Type-checks a script without running it, even where `typeCheck` is off. */
  check(code: string, options?: CheckOptions): Promise<Diagnostic[]>;
  /** Checks and runs a script. A failure of the script or of a tool is a result, and is not thrown. */
  run(code: string, options?: RunOptions): Promise<RunResult>;
  /** Goes on with a paused run. */
  resume(runId: string, options: ResumeOptions): Promise<RunResult>;
  /** Returns a stored run as a result, without changing it. */
  inspect(runId: string): Promise<RunResult | undefined>;
  /** Lists the stored runs of this executor's scope, newest first. Throws if it has no scope, or if the store fails. */
  list(options?: ListOptions): Promise<RunPage>;
  /** Runs a kept run's script again from its log, without calling any tool, and returns the same result. */
  replay(runId: string): Promise<RunResult>;
  /** Removes a run from the store, and returns whether it was there. Throws if the store cannot be reached. */
  discard(runId: string): Promise<boolean>;
  /** For Glovebox's own use. */
  [TOOLSETS](): Toolset[];
  /** For Glovebox's own use. */
  [CLAIM](runId: string): Claim;
  /** For Glovebox's own use. */
  [ABANDON](runId: string): Promise<void>;
  /** For Glovebox's own use. */
  readonly [LIMITS]?: Readonly<Limits>;
  /** For Glovebox's own use. */
  readonly [SCOPE]?: string | undefined;
  /** For Glovebox's own use. */
  [SEARCH](query: string): SearchAnswer;
}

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

    async check(code, options = {}) {
      checkOptions('The options argument of check', options, CHECK_OPTIONS);
      const source = requireString('The code', code);
      let permit: Permit | undefined;
      try {
        if (Buffer.byteLength(source) > limits.maxSourceBytes)
          throw new RunFailure(limitError('maxSourceBytes', limits));
        permit = await pool.admission.admit(limits.timeoutMs, undefined);
        const hasInput = options.input !== undefined;
        const job = {
          source,
          modules: catalogue().declared,
          hasInput,
          timeoutMs: limits.compileMs,
          maxWaitMs: limits.timeoutMs,
        };
        return (await pool.compilers.compile(job)).diagnostics;
      } catch (error) {
        if (!(error instanceof RunFailure)) throw error;
        return [{ severity: 'error', code: error.error.code, message: error.error.message }];
      } finally {
        permit?.release();
      }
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
