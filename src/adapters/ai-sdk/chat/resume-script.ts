// Resumes a paused script with the answers that the browser posted for it.
import { createTextReply, type Reply } from '../../../agent/format-result.js';
import type { Toolbox } from '../../../agent/toolbox.js';
import type { Approval, RunError, RunEvent, RunResult } from '../../../core/result.js';
import type { Part } from '../parts.js';
import { readDecision, showsApproval } from './approval-parts.js';
import type { PausedScript } from './chat-session.js';
import type { Chunk } from './messages.js';
import type { ChatOptions } from './options.js';
import { buildRunChunks, createEventWriter } from './run-parts.js';

export interface ResumeRequest {
  toolbox: Toolbox;
  options: Omit<ChatOptions, 'respond'>;
  script: PausedScript;
  /** The run as the store has it. */
  stored: RunResult;
  /** The answered approval parts of this run. */
  answers: readonly Part[];
  write(chunk: Chunk): void;
}

export interface Resumed {
  run: RunResult;
  reply: Reply;
  /** Whether this request moved the run on. If not, another has already done so. */
  advanced: boolean;
}

/** Lists the approvals of a run that the person in the chat may decide. */
export function listDecidable(run: RunResult | undefined, { canDecide }: Pick<ChatOptions, 'canDecide'>): Approval[] {
  return run?.status === 'paused' ? run.approvals.filter((approval) => !canDecide || canDecide(approval) === true) : [];
}

/** Returns a decision for each approval that is still open, and that an answered part shows. */
export function collectDecisions({ stored, answers, options }: ResumeRequest) {
  return Object.fromEntries(
    listDecidable(stored, options).flatMap((approval) => {
      const part = answers.find((answer) => showsApproval(answer, stored.runId, approval));
      return part ? [[approval.id, readDecision(part, options.by)]] : [];
    }),
  );
}

/** Returns an error if the same answers may work later, and `undefined` if the run can no longer be resumed. */
export async function resumeScript(request: ResumeRequest): Promise<Resumed | { error: RunError } | undefined> {
  const { toolbox, options, script, stored, write } = request;
  const { runId, toolCallId } = script;
  const writeEvent = createEventWriter(write, stored.logs.length);
  let advanced = false;
  function onEvent(event: RunEvent): unknown {
    advanced ||= event.type !== 'run_start' && event.type !== 'run_end';
    writeEvent({ ...event, toolCallId });
    return options.onEvent?.({ ...event, toolCallId });
  }

  // The resume gets no abort signal, because a browser that goes away must not cut an approved write short. A run that
  // has ended is only read: resuming it would put its old `state` back into the session.
  const { run = stored, reply } =
    stored.status === 'paused'
      ? await toolbox.resume(runId, { decisions: collectDecisions(request), onEvent }, options.decide)
      : { reply: undefined };

  // Someone else decided otherwise a moment ago. Their decision stands, and the other answers still count.
  if (stored.status === 'paused' && run.status === 'error' && run.error.code === 'already_decided') {
    const latest = await toolbox.executor.inspect(runId);
    if (latest) return resumeScript({ ...request, stored: latest });
  }
  if (run.status === 'error' && (run.resumable || run.error.code === 'store_unavailable')) return { error: run.error };
  if (run.status === 'error' && run.error.kind === 'refused') return undefined;
  if (!advanced) for (const chunk of buildRunChunks(run, toolCallId)) write(chunk);
  // A background run reaches the session only through its outcome. Taking it here keeps the model from reading it twice.
  const outcome = await toolbox.takeOutcome(runId);
  if (outcome) return { run, reply: createTextReply(outcome, run.status === 'error'), advanced };
  return { run, reply: reply ?? (await toolbox.describeEndedRun(run)), advanced };
}
