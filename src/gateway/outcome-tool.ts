// The tool with which a client learns what became of a run that waited for approval, and the text that points to it.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Tool } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { formatRunLink } from '../console/links.js';
import type { RunResult } from '../core/result.js';
import type { Executor } from '../executor.js';

/** Many clients give up on a call after 30 or 60 seconds. */
const MAX_WAIT_SECONDS = 25;
const POLL_MS = 500;

export const GET_OUTCOME = {
  name: 'get_outcome',
  description: 'Gives the outcome of a script that waited for approval, or says that it is still waiting.',
  inputSchema: {
    type: 'object',
    properties: {
      runId: { type: 'string', description: 'From the reply which said that the script waits.' },
      waitSeconds: { type: 'number', description: `How long to wait for it to end, up to ${MAX_WAIT_SECONDS}.` },
    },
    required: ['runId'],
    additionalProperties: false,
  },
  annotations: { readOnlyHint: true, openWorldHint: false },
} satisfies Tool;

export const OutcomeInputSchema = z.object({ runId: z.string(), waitSeconds: z.number().nullish() });

/** Reads a run until it is no longer paused, the time is up or `signal` aborts. */
export async function waitForRun(
  executor: Executor,
  { runId, waitSeconds }: z.infer<typeof OutcomeInputSchema>,
  signal: AbortSignal,
): Promise<RunResult | undefined> {
  const deadline = Date.now() + Math.min(waitSeconds ?? 0, MAX_WAIT_SECONDS) * 1000;
  for (;;) {
    const run = await executor.inspect(runId);
    if (run?.status !== 'paused' || Date.now() >= deadline || signal.aborted) return run;
    await sleep(POLL_MS, undefined, { signal }).catch(() => {});
  }
}

export interface WaitingRun {
  runId: string;
  /** The run's page in the console, if there is one. */
  url?: string;
}

/** The model may see the run's id here, because the id is of no use without a user's or an approver's credentials. */
export function toWaitingRun(runId: string, scope: string, consoleUrl: string | undefined): WaitingRun {
  return { runId, ...(consoleUrl !== undefined && { url: formatRunLink(consoleUrl, { runId, scope }) }) };
}

export function formatWaitingRun({ runId, url }: WaitingRun): string {
  const link = url ? `Give the user this link, where an approver can decide: ${url}\n` : '';
  return `${link}For the outcome, call ${GET_OUTCOME.name} with ${JSON.stringify({ runId })}.`;
}
