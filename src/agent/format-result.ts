// Formats a run's result for a model. The text never contains the run's id, because that can act as a bearer token.
import type { Json } from '../../sandbox/json.js';
import type { Attachment, CallRecord, Diagnostic, Log, Position, RunResult } from '../core/result.js';
import type { Tool } from '../modules/toolset.js';
import { findFairShare } from '../util/fair-share.js';
import { truncateMiddle } from '../util/text.js';
import { formatFiles, isFromTool } from './attached-files.js';
import { formatCallList, isUnsuccessful, mayHaveWritten, summariseCall } from './call-list.js';
import type { EarlierImages } from './image-limits.js';
import { type Image, selectImages } from './images.js';
import { isResumable, isRetriable } from './session.js';

/** What a model gets back for one tool call, in no provider's format. */
export interface Reply {
  /** The text is always well-formed Unicode. */
  text: string;
  images: Image[];
  isError: boolean;
}

/** What a reply needs from its conversation. Each function that is absent leaves its part out. */
interface ReplyContext {
  earlierImages?: EarlierImages | undefined;
  findTool?(call: CallRecord): Tool | undefined;
  /** Returns the shapes of the tools' results that the model should be shown. */
  showShapes?(maxChars: number): string;
  /** Keeps a value that is cut, and returns the notice that says so. */
  keepResult?(value: Json, maxShapeChars: number): string;
}

/** This is about 5,000 tokens. */
export const DEFAULT_MAX_RESULT_CHARS = 20_000;
/** A truncated section keeps at least this much, so that it can be understood however long the others are. */
const MIN_SECTION_CHARS = 200;
/** The room that the shapes leave for the notice of a kept result, when that has its shortest shape. */
const KEPT_NOTICE_CHARS = 200;
const MIN_KEPT_SHAPE_CHARS = 60;
const MAX_KEPT_SHAPE_CHARS = 1000;

/** Under 'Writes:', a model would take such a call, which is most often a read, for a change that it had made. */
const UNANNOTATED_HEADING = 'Calls of tools that do not say whether they write:';

const UNRECORDED_WRITES_NOTICE =
  'These writes were not recorded, so another script would make them again. Leave them out of it.';

const INTERRUPTED_NOTICE =
  'The script was interrupted, and the host may still finish it. Leave its writes out of any other script.';

export const createTextReply = (text: string, isError: boolean): Reply => ({
  text: text.toWellFormed(),
  images: [],
  isError,
});

/**
 * Builds the reply for a run. The lists of calls and the notices are never truncated here, because the model needs them
 * to avoid repeating a write. The outcome, the tools' texts, the logs and the warnings share the rest of `maxChars`.
 */
export function formatResult(
  result: RunResult,
  maxChars = DEFAULT_MAX_RESULT_CHARS,
  notices: string[] = [],
  { earlierImages, findTool, showShapes, keepResult }: ReplyContext = {},
): Reply {
  const fromTools = result.attachments.filter(isFromTool);
  const { images, notice: imageNotice } = selectImages(
    fromTools.filter((attachment) => !isText(attachment)),
    earlierImages,
  );
  const fixedSections = [
    ...formatCallLists(result, maxChars / 2, findTool),
    imageNotice,
    formatFiles(result),
    warnOfRepeatedWrites(result),
    ...notices,
  ];

  const outcome = formatOutcome(result);
  const otherSections = [
    formatSection(
      'Text that tools sent beside their results:',
      fromTools.filter(isText).map(({ text }) => String(text)),
    ),
    formatSection('Logs:', result.logs.map(formatLog)),
    formatSection('Warnings:', result.warnings.map(formatWarning)),
  ].filter(Boolean);
  const lengths = [outcome, ...otherSections].map(({ length }) => length);
  // The empty strings count the separators of those sections.
  const countCharsLeft = () =>
    maxChars - [...fixedSections.filter(Boolean), ...lengths.map(() => '')].join('\n\n').length;
  const findSectionChars = () => Math.max(MIN_SECTION_CHARS, findFairShare(countCharsLeft(), lengths));

  // Shapes get only the room that is left when every section has its minimum.
  const spareChars = lengths.reduce(
    (left, length) => left - Math.min(length, MIN_SECTION_CHARS),
    countCharsLeft() - KEPT_NOTICE_CHARS,
  );
  const maxShapeChars = Math.floor(Math.max(0, Math.min(maxChars / 4, spareChars / 2)));
  fixedSections.unshift(showShapes?.(maxShapeChars) ?? '');
  if (keepResult && result.status === 'ok' && result.value !== undefined && outcome.length > findSectionChars()) {
    const shapeChars = Math.min(Math.max(maxShapeChars, MIN_KEPT_SHAPE_CHARS), MAX_KEPT_SHAPE_CHARS);
    fixedSections.unshift(keepResult(result.value, shapeChars));
  }

  const maxSectionChars = findSectionChars();
  const advice = result.status === 'ok' ? 'Return less, and keep large data in `state`.' : '';
  const text = [
    truncateMiddle(outcome, maxSectionChars, advice),
    ...otherSections.map((section) => truncateMiddle(section, maxSectionChars)),
    ...fixedSections,
  ]
    .filter(Boolean)
    .join('\n\n');
  return { text: text.toWellFormed(), images, isError: result.status === 'error' };
}

/** Returns the notice for a failed run whose writes a corrected script would not reuse, and '' for any other run. */
function warnOfRepeatedWrites(result: RunResult): string {
  if (result.status !== 'error' || isRetriable(result)) return '';
  if (isResumable(result)) return INTERRUPTED_NOTICE;
  return result.calls.some(mayHaveWritten) ? UNRECORDED_WRITES_NOTICE : '';
}

function formatOutcome(result: RunResult): string {
  switch (result.status) {
    case 'ok':
      if (result.value !== undefined) return `Result: ${JSON.stringify(result.value)}`;
      return `The script finished and returned nothing.${result.calls.length === 0 ? ' It made no calls.' : ''}`;
    case 'error':
      return `Error (${result.error.kind})${formatPosition(result.error)}: ${result.error.message}`;
    case 'paused':
      return "The script is paused, as it needs a person's approval. Do not send it again.";
  }
}

/** Lists the writes, the failures and the pending calls. Other calls are listed only if the script returned nothing. */
function formatCallLists(result: RunResult, maxChars: number, findTool: ReplyContext['findTool']): string[] {
  const returnedNothing = result.status === 'ok' && result.value === undefined;
  const isCounted = (call: CallRecord) => result.status === 'ok' && mayBeRead(call, findTool?.(call));
  const chooseHeading = (call: CallRecord) => {
    if (isCounted(call)) return UNANNOTATED_HEADING;
    if (mayHaveWritten(call)) return 'Writes:';
    if (isUnsuccessful(call)) return 'Calls that did not succeed:';
    return returnedNothing || call.outcome === 'pending' ? 'Calls:' : undefined;
  };
  const lists = ['Writes:', UNANNOTATED_HEADING, 'Calls that did not succeed:', 'Calls:']
    .map((heading) => ({ heading, calls: result.calls.filter((call) => chooseHeading(call) === heading) }))
    .filter(({ calls }) => calls.length > 0);
  return lists.map(({ heading, calls }) => {
    const listed = calls.filter((call) => !isCounted(call)).map(summariseCall);
    return formatCallList(heading, listed, maxChars / lists.length, calls.filter(isCounted));
  });
}

/**
 * Whether a call succeeded, and counts as a write only because its tool does not say whether it writes. Most such calls
 * are reads. One that a person approved, or that an earlier script made, is treated as a real write.
 */
function mayBeRead(call: CallRecord, tool: Tool | undefined): boolean {
  if (!tool || tool.annotations.readOnlyHint !== undefined || tool.annotations.destructiveHint !== undefined)
    return false;
  return call.write && call.effect === 'done' && !isUnsuccessful(call) && !call.reused && !call.decision;
}

const isText = ({ type }: Attachment) => type === 'text';
const formatPosition = ({ line, column }: Partial<Position>) =>
  line === undefined ? '' : ` at line ${line}:${column ?? 1}`;
const formatWarning = (warning: Diagnostic) => `- ${warning.code}${formatPosition(warning)}: ${warning.message}`;
const formatLog = ({ level, message }: Log) => (level === 'log' ? message : `[${level}] ${message}`);
const formatSection = (heading: string, lines: string[]) => (lines.length > 0 ? [heading, ...lines].join('\n') : '');
