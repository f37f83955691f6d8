// Streams a script's logs and calls to the browser as data parts.
import type { AttachedFile } from '../../../agent/attached-files.js';
import type { CallRecord, Log, RunResult } from '../../../core/result.js';
import type { Progress } from '../../../core/tool-output.js';
import { sha256 } from '../../../util/hash.js';
import type { ToolEvent } from '../tools.js';
import type { Chunk } from './messages.js';

/** The data parts that `streamChat` writes, for the second type parameter of the SDK's `UIMessage`. */
export type ChatDataParts = {
  'glovebox-log': Log & { toolCallId: string };
  /** It leaves out the tool's result, which may hold more than the person should see. */
  'glovebox-call': Pick<CallRecord, 'module' | 'tool' | 'input' | 'outcome' | 'effect' | 'write' | 'reused'> & {
    toolCallId: string;
    callId: string;
    durationMs?: number | undefined;
    error?: string | undefined;
  };
  /** It is transient: only `onData` gets it. */
  'glovebox-progress': Progress & { toolCallId: string; callId: string };
  'glovebox-notice': { text: string };
  /** A file that a script attached. It is not a `file` part, because the SDK would send that to the model. */
  'glovebox-file': AttachedFile;
};

/** The browser replaces a part that has the same id. So a call's part is updated in place, and a log is never doubled. */
const formatPartId = (runId: string, item: string | number) => `${sha256(runId).slice(0, 16)}-${item}`;

function buildLogChunk(runId: string, toolCallId: string, log: Log, index: number): Chunk {
  return { type: 'data-glovebox-log', id: formatPartId(runId, index), data: { ...log, toolCallId } };
}

function buildCallChunk(runId: string, toolCallId: string, call: CallRecord): Chunk {
  const { id: callId, module, tool, input, outcome, effect, write, reused, durationMs, error } = call;
  const data: ChatDataParts['glovebox-call'] = {
    ...{ toolCallId, callId, module, tool, input, outcome, effect, write, reused, durationMs },
    error: error?.message,
  };
  return { type: 'data-glovebox-call', id: formatPartId(runId, callId), data };
}

export const buildFileChunk = (file: AttachedFile): Chunk => ({ type: 'data-glovebox-file', id: file.id, data: file });

/** Returns the chunks for all that a run has done so far. */
export const buildRunChunks = ({ runId, logs, calls }: RunResult, toolCallId: string): Chunk[] => [
  ...logs.map((log, index) => buildLogChunk(runId, toolCallId, log, index)),
  ...calls.map((call) => buildCallChunk(runId, toolCallId, call)),
];

/** Returns a listener that writes the events of one run. A resumed run has `earlierLogs` that are not emitted again. */
export function createEventWriter(write: (chunk: Chunk) => void, earlierLogs = 0): (event: ToolEvent) => void {
  let logCount = earlierLogs;
  return (event) => {
    const { runId, toolCallId } = event;
    if (event.type === 'log') {
      write(buildLogChunk(runId, toolCallId, event.log, logCount++));
    } else if (event.type === 'call_start' || event.type === 'call_end') {
      write(buildCallChunk(runId, toolCallId, event.call));
    } else if (event.type === 'progress') {
      const { type: _type, runId: _runId, ...data } = event;
      write({ type: 'data-glovebox-progress', data, transient: true });
    }
  };
}
