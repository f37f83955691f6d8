// TRUSTED. Builds what the policy and `aroundCall` see of a call. They get copies, so they cannot change what is sent.
import { copyJson, type Json } from '../../sandbox/json.js';
import { mergeSources } from '../core/sources.js';
import { mayRepeat } from '../journal/call-state.js';
import type { Invocation } from '../modules/invocation.js';
import { once } from '../util/memoize.js';
import type { Call } from './call.js';
import type { CallContext } from './call-context.js';
import { EVIDENCE, type ToolCall } from './policy.js';

/** `written` is the input as the script wrote it. */
export function buildToolCall({ state, index }: Call, written: Json, { tool }: Invocation, context: CallContext) {
  const { run, host, history } = context;
  const getEarlierCalls = once(() => history.listCallsBefore(index));
  const getSeen = once(() => ({ author: mergeSources(run.authorSeen), script: history.listScriptSources(state) }));
  return {
    runId: run.runId,
    ...(host.scope !== undefined && { scope: host.scope }),
    id: state.id,
    module: state.module,
    tool: tool.name,
    input: copyJson(state.input),
    get sent() {
      return copyJson(state.sent === undefined ? state.input : state.sent);
    },
    annotations: tool.annotations,
    trusted: tool.trusted,
    idempotencyKey: state.idempotencyKey,
    mayRepeat: mayRepeat(state),
    ...(state.decision && { decision: copyJson(state.decision) }),
    locals: host.locals,
    context: host.context,
    get earlierCalls() {
      return getEarlierCalls();
    },
    get seen() {
      return getSeen();
    },
    userText: run.userText,
    [EVIDENCE]: () => ({
      written,
      literals: [run.journal.script, ...(run.journal.environment?.scripts ?? [])]
        .flatMap(({ literals = [] }) => literals)
        .filter((call) => call.module === state.module && call.tool === state.tool)
        .map(({ input }) => input),
      inputSchema: tool.input?.json,
      moduleTools: host.listModuleTools(state.module),
    }),
  } satisfies ToolCall;
}
