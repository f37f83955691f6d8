// TRUSTED. The path of one tool call, from the script's request to the reply. Read it from top to bottom:
//
//   receiveCall   check the size of the request, parse it, and add the call to the run
//   executeCall   validate the input, look for an earlier write, ask the policy, call the tool, and reply
//
// The request comes from a worker, so nothing in it is trusted. The reply goes into the journal, from which
// `Execution.#followCall` has it sent to the script. `CallTracker.resume` decides which calls start again after a resume.
import { copyJson, type Json } from '../../sandbox/json.js';
import { RunFailure } from '../core/errors.js';
import { limitError } from '../core/limits.js';
import { type CallState, isFinished, needsCheckpoint, parseCallId } from '../journal/call-state.js';
import { appendEvent, type CallRequest } from '../journal/journal.js';
import { TAKEN_OVER } from '../journal/run-repository.js';
import { addWarning } from '../journal/run-state.js';
import { computeFingerprint } from '../journal/write-history.js';
import { formatToolName } from '../modules/build-toolset.js';
import { type CallOutput, Invocation, type ValidInput } from '../modules/invocation.js';
import { parseOutput } from '../modules/large-json/parse.js';
import { stringifyInSlices } from '../modules/large-json/stringify.js';
import { ToolError } from '../modules/tool-error.js';
import { once } from '../util/memoize.js';
import { runAsSlice } from '../util/time-slicer.js';
import { applyRunApproval } from './approvals.js';
import { validateApprovedInput } from './approved-input.js';
import { Call } from './call.js';
import { type CallContext, throwIfRunEnded } from './call-context.js';
import {
  deniedError,
  droppedOutputError,
  interruptedError,
  resultTooLargeError,
  staleResultError,
  unknownEffectError,
} from './call-errors.js';
import type { PlaceInOrder } from './call-order.js';
import { type ApprovalRequest, askPolicy, runAroundCall } from './hooks.js';
import { chargeMemory, checkPayload } from './payload-limits.js';
import { describeUnknownModule, findToolset } from './run-context.js';
import { buildToolCall } from './tool-call.js';

export interface ParsedRequest {
  /** The input as the script wrote it, or an `Error` that says why the script's value is not JSON. */
  input: Json | Error;
  repeat: CallRequest['repeat'];
}

/** Adds a call to the run. Throws `RunFailure` if the request breaks one of the run's limits. */
export function receiveCall(request: CallRequest, context: CallContext): { call: Call; parsed: ParsedRequest } {
  const { run, host, earlierWrites, permit } = context;
  const { module, tool } = request;
  if (run.calls.length >= run.limits.maxCalls) throw new RunFailure(limitError('maxCalls', run.limits));
  checkPayload(request.text, 'maxToolInputBytes', run, permit);

  const parsed = parseRequest(request);
  const input = parsed.input instanceof Error ? null : parsed.input;
  const fingerprint = computeFingerprint({ module, tool, input });
  const idempotencyKey = earlierWrites.nextIdempotencyKey(fingerprint);
  const write = findToolset(host.toolsets, module)?.tools.get(tool)?.annotations.readOnlyHint !== true;
  const step = run.journal.lastIdle.steps + 1;
  const call = Call.create(run, { module, tool, input, write, fingerprint, idempotencyKey, step }, host.emit);
  return { call, parsed };
}

export function parseRequest({ sendable, text, repeat }: CallRequest): ParsedRequest {
  return { input: sendable ? JSON.parse(text) : new Error(text), repeat };
}

/**
 * Takes a call as far as it can go, and never rejects. Afterwards the call is finished and its reply is in the journal,
 * or it awaits approval. If the run ended first, the call is left unfinished, because the run may yet be resumed.
 */
export async function executeCall(call: Call, request: ParsedRequest, context: CallContext): Promise<void> {
  try {
    const wasAsked = call.state.approvalRequests > 0;
    const place = context.order.join();
    const work = authorizeAndSend(call, request, place, context);
    work.then(place.leave, place.leave);
    if (wasAsked) context.decidedCalls.push(work);
    const result = await work;
    if ('output' in result) {
      await replyWithOutput(call, result, context);
    } else {
      throwIfRunEnded(context);
      call.awaitApproval(result);
    }
  } catch (error) {
    // A denial can end the script, as in `Promise.all`. So the calls that were approved beside it are made first.
    if (error instanceof ToolError && error.reason === 'denied') await Promise.allSettled(context.decidedCalls);
    if (error instanceof ToolError) replyWithError(call, error, context, await prepareMetadata(error, context));
    else if (!context.runEnd.signal.aborted) {
      replyWithError(call, interruptedError(call, 'Glovebox failed', error), context);
    }
  }
  if (context.checkpointer.savesAfterWrite) await recordResult(call.state, context);
}

/**
 * Tells the store how a write ended, so that a crash from here on cannot make it unknown. The reply waits for this,
 * unless a timer or another call's reply moves the script on first.
 */
async function recordResult(call: CallState, { run, checkpointer, runEnd }: CallContext): Promise<void> {
  const isNewResult = isFinished(call) && needsCheckpoint(call) && !call.reused;
  if (!isNewResult || !checkpointer.isStored || runEnd.signal.aborted) return;
  // If the save fails, a later one carries the result. But a run that another host has taken over must stop here.
  await checkpointer.saveCheckpoint(run).catch((failure: unknown) => {
    if (failure instanceof RunFailure && failure.error === TAKEN_OVER) runEnd.abort(failure);
  });
}

/** Throws `ToolError` if the call is refused or fails. */
async function authorizeAndSend(
  call: Call,
  request: ParsedRequest,
  place: PlaceInOrder,
  context: CallContext,
): Promise<CallOutput | ApprovalRequest> {
  const { host, earlierWrites, concurrency, toolSignal } = context;

  // 1. Find the tool. A call that a person has rejected stops here.
  const invocation = findTool(call.state, context);
  const { decision } = call.state;
  if (decision?.approved === false) {
    throw deniedError(invocation, `it was not approved. ${decision.reason ?? ''}`.trim());
  }

  // 2. Validate the input, and wait until the script's earlier calls have got as far as the policy.
  const { input, changed } = await validateInput(call, request.input, invocation, context);
  await place.turn;
  throwIfRunEnded(context);

  // 3. If an earlier attempt has made this write, return its result and do not make it again.
  //    If the call might be a read whose result is out of date, the script must say which it wants.
  const match = earlierWrites.match(call.state, call.index, invocation.tool, request.repeat);
  const { earlier } = match;
  call.beginAuthorizing(match);
  if (match.isStale) throw staleResultError(invocation);
  if (earlier?.effect === 'done') return reuseResult(call, earlier);

  // 4. Ask the policy. It is asked again after an approval, and its denial still wins.
  const getToolCall = once(() => buildToolCall(call, request.input as Json, invocation, context));
  // The hooks get a copy of the input, which may be large.
  if (host.policy || host.aroundCall) await runAsSlice(getToolCall);
  place.leave();
  throwIfRunEnded(context);
  const verdict = host.policy ? await askPolicy(host.policy, getToolCall(), invocation) : 'allow';
  // A changed input needs approval again, even if the policy now allows it.
  if (changed) return verdict === 'allow' ? { reason: call.state.approvalReason } : verdict;
  if (verdict !== 'allow') applyRunApproval(call, verdict, request.repeat, context.run);
  const approved = call.state.decision?.approved === true;
  if (verdict !== 'allow' && !approved) return verdict;

  // 5. If an earlier attempt may have made this write, repeat it only if that is approved, meant, or harmless.
  const canRepeat = approved || request.repeat === true || invocation.tool.annotations.idempotentHint === true;
  if (earlier && !canRepeat) throw unknownEffectError(invocation);

  // 6. Wait for a turn, and send the call, through `aroundCall` if there is one.
  call.enter('queued');
  const acquired = concurrency.tryAcquire() || (await concurrency.acquire());
  try {
    throwIfRunEnded(context);
    const send = (signal: AbortSignal) => sendToTool(call, invocation, input, signal, context);
    if (!host.aroundCall) return await send(toolSignal);
    // A `forRun` decision approves the call only after the policy has seen it.
    const toolCall = Object.assign(getToolCall(), approved && { decision: copyJson(call.state.decision) });
    return await runAroundCall(host.aroundCall, { call, toolCall, invocation, toolSignal }, send);
  } finally {
    if (acquired) concurrency.release();
  }
}

/** The invocation gets only the secrets of its own module. */
function findTool(call: CallState, { host: { toolsets, secrets } }: CallContext): Invocation {
  const toolset = findToolset(toolsets, call.module);
  if (toolset) return new Invocation(toolset, call.tool, secrets?.[toolset.name]);
  throw new ToolError(call, { reason: 'unknown_tool', message: describeUnknownModule(call.module, toolsets) }, 'none');
}

/** `changed` is true if the input is no longer the one that a person was shown, or that was sent before. */
async function validateInput(call: Call, written: Json | Error, invocation: Invocation, context: CallContext) {
  throwIfRunEnded(context);
  if (written instanceof Error) throw invocation.createInvalidInputError(written.message);
  // A remote tool gets what the script wrote, so its input cannot change.
  const mustMatch = (call.state.approvalRequests > 0 || call.state.resent) && !invocation.tool.remote;
  const { input, changed } = mustMatch
    ? await validateApprovedInput(call.state, written, invocation)
    : { input: await invocation.validateInput(written), changed: false };
  throwIfRunEnded(context);
  if (changed && call.state.resent) throw interruptedError(call, 'its host stopped');
  call.setInput(input);
  if (changed) call.revokeApproval();
  return { input, changed };
}

async function reuseResult(call: Call, earlier: CallState): Promise<CallOutput> {
  call.markReused(earlier);
  if (earlier.outputDropped) throw droppedOutputError(call.state);
  if (earlier.error) throw new ToolError(call.state, earlier.error, 'done');
  const { text } = await stringifyInSlices(earlier.output);
  return { output: earlier.output, text, effect: 'done', media: [] };
}

/** Calls the tool. `invocation.invoke` validates its result, and masks secrets in its errors. */
async function sendToTool(
  call: Call,
  invocation: Invocation,
  input: ValidInput,
  signal: AbortSignal,
  context: CallContext,
): Promise<CallOutput> {
  const { run, host, checkpointer, runEnd } = context;
  throwIfRunEnded(context);
  if (isFinished(call.state)) throw interruptedError(call, 'it was given up');
  if (checkpointer.savesBeforeWrite && needsCheckpoint(call.state)) {
    call.enter('checkpointing');
    await checkpointer.saveCheckpoint(run).catch((failure: unknown) => runEnd.abort(failure));
    // The run may have ended during the save, or `aroundCall` may have thrown. The call is then known not to be sent.
    call.enter('queued');
    signal.throwIfAborted();
    throwIfRunEnded(context);
  }
  call.enter('in-flight');
  return invocation.invoke(input, {
    signal,
    idempotencyKey: call.state.idempotencyKey,
    context: host.context,
    locals: host.locals,
    getTimeLeftMs: () => run.limits.timeoutMs - run.clocks.timeout.elapsedMs,
    reportProgress(progress) {
      if (isFinished(call.state)) return;
      host.emit?.({ ...invocation.maskProgress(progress), type: 'progress', runId: run.runId, callId: call.state.id });
    },
  });
}

/** Throws `ToolError` if the result is too large for the script. */
async function replyWithOutput(call: Call, result: CallOutput, context: CallContext): Promise<void> {
  const { output, text, effect, media, warning } = result;
  const { run, host } = context;
  const bytes = Buffer.byteLength(text) + (media.length > 0 ? JSON.stringify(media).length : 0);
  if (bytes > run.limits.maxToolResultBytes) throw resultTooLargeError(call.state, bytes, run.limits, effect);
  const listenerCopy = host.emit && (await parseOutput(text));
  if (isFinished(call.state)) return;

  if (warning && !isRepeatedWarning(call.state, context)) addWarning(run, { code: 'invalid_output', message: warning });
  for (const block of media) run.attachments.push({ ...block, callId: call.state.id });
  call.succeed(output, effect, listenerCopy);
  appendReply(call, 'resolve', text, bytes, context);
}

/** Returns whether the tool gets only one warning in a run, and has had it. */
function isRepeatedWarning({ module, tool }: CallState, { run, host }: CallContext): boolean {
  if (!findToolset(host.toolsets, module)?.tools.get(tool)?.output?.warnsOnce) return false;
  const name = formatToolName(module, tool);
  return run.warnings.some(({ code, message }) => code === 'invalid_output' && message.includes(name));
}

interface PreparedMetadata {
  text: string;
  listenerCopy: Json | undefined;
}

/** An error's metadata can be as large as a result, so it is serialised in slices before the call is finished. */
async function prepareMetadata({ metadata }: ToolError, { host }: CallContext): Promise<PreparedMetadata | undefined> {
  if (metadata === undefined) return undefined;
  const { text } = await stringifyInSlices(metadata);
  return { text, listenerCopy: host.emit && (await parseOutput(text)) };
}

/** `metadata` is needed if the failure has any. */
export function replyWithError(
  call: Call,
  failure: ToolError,
  context: CallContext,
  metadata?: PreparedMetadata,
): void {
  if (isFinished(call.state)) return;
  call.fail(failure, metadata?.listenerCopy);
  const { error, module, tool, effect } = call.state;
  const fields = JSON.stringify({ ...error, metadata: undefined, module, tool, effect });
  const text = metadata ? `${fields.slice(0, -1)},"metadata":${metadata.text}}` : fields;
  appendReply(call, 'reject', text, text.length, context);
}

/**
 * Puts the reply in the journal, from which the script is sent it. There is no await between finishing a call and this,
 * so a checkpoint never holds a finished call without its reply.
 */
function appendReply(call: Call, type: 'resolve' | 'reject', text: string, bytes: number, context: CallContext): void {
  const { run, permit, runEnd } = context;
  appendEvent(run.journal, type, parseCallId(call.state.id), text);
  try {
    chargeMemory(bytes, run, permit);
  } catch (failure) {
    runEnd.abort(failure);
  }
}
