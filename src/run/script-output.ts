// TRUSTED. Adds a script's logs and files to its run, within their limits.
import { FILE_OVERHEAD_BYTES, LOG_OVERHEAD_BYTES, type Report } from '../../sandbox/protocol.js';
import { chargeMemory } from '../call/payload-limits.js';
import { RunFailure } from '../core/errors.js';
import { limitError } from '../core/limits.js';
import type { Log } from '../core/result.js';
import { addWarning, type RunState } from '../journal/run-state.js';
import type { Permit } from '../pool/admission.js';

/** Returns the log, unless there was no room for any of it. */
export function addLog({ level, text }: Report<'log'>, run: RunState): Log | undefined {
  const { maxLogBytes } = run.limits;
  const bytesLeft = maxLogBytes - run.logBytes - LOG_OVERHEAD_BYTES;
  const bytes = Buffer.byteLength(text);
  run.logBytes += bytes + LOG_OVERHEAD_BYTES;
  if (bytes > bytesLeft) {
    addWarning(run, { code: 'logs_cut', message: `The logs were cut (limits.maxLogBytes is ${maxLogBytes}).` });
    if (bytesLeft <= 0) return undefined;
  }
  const log = { level, message: bytes > bytesLeft ? Buffer.from(text).toString('utf8', 0, bytesLeft) : text };
  run.logs.push(log);
  return log;
}

/** Throws `RunFailure` if the run's files are too large. */
export function addFile({ name, mimeType, encoding, text }: Report<'file'>, run: RunState, permit: Permit): void {
  run.fileBytes += Buffer.byteLength(text, encoding) + FILE_OVERHEAD_BYTES;
  if (run.fileBytes > run.limits.maxAttachmentBytes) throw new RunFailure(limitError('maxAttachmentBytes', run.limits));
  const data = Buffer.from(text, encoding).toString('base64');
  chargeMemory(data.length + FILE_OVERHEAD_BYTES, run, permit);
  run.attachments.push({ type: 'file', name, mimeType, data, callId: '' });
}
