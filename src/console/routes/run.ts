// One run, and the parts of it that its page asks for only when they are opened.
import { RunFailure, UNKNOWN_RUN } from '../../core/errors.js';
import type { CallRecord, RunResult } from '../../core/result.js';
import { isLeased } from '../../journal/lease.js';
import { type Header, hasExpired } from '../../journal/record-codec.js';
import { RunRepository } from '../../journal/run-repository.js';
import { buildSavedResult } from '../../run/saved-result.js';
import { canSee } from '../access.js';
import type { CallRow, FileView, RunStatus, RunView } from '../api-types.js';
import { HttpError, readIndexParam, requireParam } from '../http.js';
import type { RunAddress } from '../links.js';
import { describeFile, describeFiles } from './files.js';
import type { Route, RouteContext } from './route.js';

const PREVIEW_CHARS = 120;

/** A run that the identity may not see gets the same answer as one that does not exist. */
export function openRun({ identity, options }: RouteContext, { runId, scope }: RunAddress): RunRepository {
  if (!canSee(identity, scope)) throw new RunFailure(UNKNOWN_RUN);
  return new RunRepository(options.store, scope, runId);
}

export async function loadResult(repository: RunRepository): Promise<RunResult> {
  const saved = await repository.load();
  if (!saved) throw new RunFailure(UNKNOWN_RUN);
  return buildSavedResult(saved);
}

function readAddress({ params }: RouteContext): RunAddress {
  return { runId: requireParam(params, 'id'), scope: params.get('scope') ?? undefined };
}

/** Returns `null` if the run is still at the `version` that the page has, and then reads only its header. */
export const getRun: Route<RunView | null> = async (context) => {
  const address = readAddress(context);
  const repository = openRun(context, address);
  const snapshot = await repository.peek();
  if (!snapshot) throw new RunFailure(UNKNOWN_RUN);
  const { header } = snapshot;
  const unfinishedStatus = await findUnfinishedStatus(repository, header);
  const version = `${header?.saveId}.${unfinishedStatus}`;
  if (header && version === context.params.get('version')) return null;

  const { attachments, calls, ...result } = await loadResult(repository);
  return {
    ...address,
    status: result.status === 'paused' ? unfinishedStatus : result.status,
    version,
    createdAt: header && new Date(header.createdAt).toISOString(),
    // The state belongs to the conversation, may be large, and is not shown.
    result: { ...result, ...(result.status === 'ok' && { state: null }), calls: calls.map(toCallRow) },
    files: describeFiles(attachments),
  };
};

/** Returns the status that the run has if it has not ended. A result calls every such run 'paused'. */
async function findUnfinishedStatus(repository: RunRepository, header: Header | undefined): Promise<RunStatus> {
  if (header && hasExpired(header)) return 'error';
  if (header?.status !== 'running') return 'paused';
  if (await isLeased(repository.store, repository.key())) return 'running';
  // Its host may have saved it and released the lease since the header was read.
  return (await repository.peek())?.header?.saveId === header.saveId ? 'interrupted' : 'running';
}

function toCallRow({
  input,
  sent = input,
  output: _output,
  error,
  idempotencyKey: _key,
  ...call
}: CallRecord): CallRow {
  const json = JSON.stringify(sent);
  const preview = json.length > PREVIEW_CHARS ? `${json.slice(0, PREVIEW_CHARS).toWellFormed()}…` : json;
  return { ...call, preview, errorReason: error?.reason };
}

export const getCall: Route<CallRecord> = async (context) => {
  const callId = requireParam(context.params, 'call');
  const { calls } = await loadResult(openRun(context, readAddress(context)));
  const call = calls.find(({ id }) => id === callId);
  if (!call) throw new HttpError(404, 'not_found', 'The run has no such call.');
  return call;
};

export const getFile: Route<FileView> = async (context) => {
  const index = readIndexParam(context.params, 'index');
  const { attachments } = await loadResult(openRun(context, readAddress(context)));
  const attachment = attachments[index];
  if (!attachment) throw new HttpError(404, 'not_found', 'The run has no such file.');
  return describeFile(attachment, index);
};
