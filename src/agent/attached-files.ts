// Handles the files that a script attaches for the user. The model is told their names, and never their content.
import type { Attachment, RunResult } from '../core/result.js';
import { toOneLine } from '../util/text.js';
import { hashEntry } from './history.js';

/** A file that a script passed to `attach`. */
export interface AttachedFile {
  /** It stays the same if a repeated request delivers the file again. It does not reveal the run's id. */
  id: string;
  name: string;
  mimeType: string;
  /** The content, in base64. */
  data: string;
}

/** What a tool sends has the id of its call, whatever its type. A script's own file has an empty one. */
export const isFromTool = (attachment: Attachment) => attachment.callId !== '';

export const listFiles = ({ runId, attachments }: RunResult): AttachedFile[] =>
  attachments
    .filter((attachment) => !isFromTool(attachment))
    .map(({ name, mimeType, data }, index) => ({
      id: hashEntry([runId, index]),
      name: String(name),
      mimeType: String(mimeType),
      data: String(data),
    }));

const ENDINGS: Record<RunResult['status'], string> = {
  ok: 'You are not shown their content.',
  paused: 'The user gets them when the script has finished.',
  error: 'The user gets them only from a script that succeeds.',
};

/** Tells the model which files a run attached, or returns '' if there are none. */
export function formatFiles(run: RunResult): string {
  const names = listFiles(run).map(({ name }) => name);
  if (names.length === 0) return '';
  return `Files attached for the user: ${names.length} (${toOneLine(names.join(', '), 200)}). ${ENDINGS[run.status]}`;
}
