// Shows each call that waits for approval as a tool part of its own, and reads the answers that come back in those parts.
//
// The SDK asks for approval before it runs a tool, and only once. A script finds out what needs approval while it runs,
// and may ask many times. So these parts are written straight to the stream, and `streamText` never sees them.
import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../../../../sandbox/json.js';
import type { Approval, CallRecord, Decision, RunResult } from '../../../core/result.js';
import { sha256 } from '../../../util/hash.js';
import { toOneLine } from '../../../util/text.js';
import type { Part } from '../parts.js';

/** The `approval.descriptor` of an approval part. */
export interface ApprovalDescriptor
  extends Pick<Approval, 'callId' | 'module' | 'tool' | 'reason' | 'mayRepeat' | 'singleUse'> {
  /** The id of the `run_typescript` call whose script asks. */
  toolCallId: string;
}

const ID_PREFIX = 'glovebox:';
const MAX_REASON_CHARS = 1000;

const NOT_WAITING =
  'This answer changed nothing, as the call is not waiting for it. It may have expired, or been discarded or decided by someone else.';

const formatPartId = ({ callId, id }: Approval) => `${ID_PREFIX}${callId}:${id}`;
const formatPartName = ({ module, tool }: Approval) => `${module}.${tool}`;

/**
 * Returns the id that the browser must answer with. The run's id never leaves the server, so only someone who was sent
 * the part can know this one. Every replica computes the same id, with no key to share.
 */
const signPartId = (runId: string, partId: unknown) => sha256(JSON.stringify([runId, partId]), 'base64url');

export const isApprovalPart = ({ type, toolCallId }: Part) =>
  type === 'dynamic-tool' && typeof toolCallId === 'string' && toolCallId.startsWith(ID_PREFIX);

export const isAnswered = (part: Part) =>
  isApprovalPart(part) && part.state === 'approval-responded' && typeof readResponse(part).approved === 'boolean';

const readResponse = ({ approval }: Part) => (isRecord(approval) ? approval : {});

/** Whether the server wrote this part for a call of this run. */
export const isPartOfRun = (part: Part, runId: string) =>
  isApprovalPart(part) && readResponse(part).id === signPartId(runId, part.toolCallId);

/** Whether a part shows exactly the call that waits. If it was altered, the person has been asked about something else. */
export function showsApproval(part: Part, runId: string, approval: Approval): boolean {
  return (
    part.toolCallId === formatPartId(approval) &&
    isPartOfRun(part, runId) &&
    part.toolName === formatPartName(approval) &&
    isDeepStrictEqual(part.input, approval.input)
  );
}

export function readDecision(part: Part, by: string | undefined): Decision {
  const { approved, reason } = readResponse(part);
  return {
    approved: approved === true,
    ...(by !== undefined && { by }),
    ...(typeof reason === 'string' && { reason: toOneLine(reason, MAX_REASON_CHARS) }),
  };
}

/** Returns the chunks that add an approval part to the message. */
export function buildRequestChunks(runId: string, scriptCallId: string, approval: Approval) {
  const { id: _id, input, ...details } = approval;
  const toolCallId = formatPartId(approval);
  const approvalDescriptor: ApprovalDescriptor = { ...details, toolCallId: scriptCallId };
  return [
    { type: 'tool-input-available', toolCallId, toolName: formatPartName(approval), input, dynamic: true },
    // AI SDK 7 shows `reason` as `approval.requestReason`, and AI SDK 6 ignores it.
    {
      type: 'tool-approval-request',
      toolCallId,
      approvalId: signPartId(runId, toolCallId),
      approvalDescriptor,
      reason: approval.reason,
    },
  ];
}

/** Returns the call that a part asked about, if that call has since been decided. */
export function findDecidedCall(part: Part, { calls }: RunResult): CallRecord | undefined {
  return calls.find(({ id, decision }) => decision && String(part.toolCallId).startsWith(`${ID_PREFIX}${id}:`));
}

/**
 * Returns the chunk that closes an answered part. Every answered part needs one, or the browser would send it again.
 * The SDK's validation allows a denied part no state but `output-denied`.
 */
export function buildResultChunk(part: Part, call: CallRecord | undefined) {
  const { toolCallId } = part;
  if (!readResponse(part).approved) return { type: 'tool-output-denied', toolCallId };
  if (call?.outcome === 'ok') return { type: 'tool-output-available', toolCallId, output: { effect: call.effect } };
  return { type: 'tool-output-error', toolCallId, errorText: call?.error?.message ?? NOT_WAITING };
}

/** Whether the person denied a call that someone had already approved. */
export const isLateDenial = (part: Part, call: CallRecord | undefined) =>
  !readResponse(part).approved && call?.decision?.approved === true;
