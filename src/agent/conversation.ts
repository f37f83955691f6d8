// Holds one conversation's session, and records in it what the model is shown. Whatever tells the model of a run, or
// takes a run's `state`, must call `includeRun` or `describeRun`, so that the next script's `seen` has its sources.
import { DEFAULT_LIMITS, type Limits } from '../core/limits.js';
import type { CallRecord, RunResult } from '../core/result.js';
import { isUnknownSource, mergeSources, type Source, UNKNOWN_SOURCE } from '../core/sources.js';
import { type Executor, LIMITS, TOOLSETS } from '../executor.js';
import { callSafely } from '../util/safe-callback.js';
import { listFiles } from './attached-files.js';
import { DEFAULT_MAX_RESULT_CHARS, formatResult, type Reply } from './format-result.js';
import { type HistoryContents, hashEntry } from './history.js';
import { addImage, type ImageCount, NO_IMAGES } from './image-limits.js';
import { keepResult } from './kept-results.js';
import { isLost } from './outcomes.js';
import { showShapes } from './result-shapes.js';
import type { Session } from './session.js';
import type { ToolboxOptions } from './toolbox-options.js';

/** What an adapter knows of its model. */
export interface ConversationSettings {
  /** Anthropic's limits apply unless the adapter knows that its model is another provider's. */
  limitImageSizes?: boolean;
  /** A gateway sets this, because it cannot see where a conversation ends, or what else the model reads. */
  spansConversations?: boolean;
}

/** The session forgets the oldest entries past this number. A history that still has them counts as untrusted. */
const MAX_HISTORY_ENTRIES = 256;

export class Conversation {
  session: Session;
  /** What the user typed, for the next script. */
  userText: string | undefined;
  readonly maxChars: number;
  readonly limits: Readonly<Limits>;
  /** The runs that have succeeded, and whose files the host has yet to be given, by id. */
  readonly #runsWithFiles = new Map<string, RunResult>();

  constructor(
    readonly executor: Executor,
    private readonly options: ToolboxOptions,
    private readonly settings: ConversationSettings,
  ) {
    const { session = { state: {}, seen: [] }, seen = [] } = options;
    this.session = session;
    this.userText = options.userText;
    this.maxChars = options.maxResultChars ?? DEFAULT_MAX_RESULT_CHARS;
    this.limits = executor[LIMITS] ?? DEFAULT_LIMITS;
    if (!session.seen || settings.spansConversations) this.addUnknownSource();
    this.addSources(seen);
  }

  /** Whether the model is already assumed to have read untrusted text, so that its history needs no checks. */
  get hasUnknownSource(): boolean {
    return this.session.seen?.some(isUnknownSource) ?? true;
  }

  addSources(sources: readonly Source[]): void {
    const seen = mergeSources(this.session.seen ?? [UNKNOWN_SOURCE], sources);
    if (JSON.stringify(seen) === JSON.stringify(this.session.seen)) return;
    const { history, ...session } = this.session;
    this.session = { ...session, seen, ...(history && !seen.some(isUnknownSource) && { history }) };
  }

  addUnknownSource(): void {
    this.addSources([UNKNOWN_SOURCE]);
  }

  /** Adds the sources of a run that the model is told of. `run` is `undefined` if the store no longer has it. */
  includeRun(run: RunResult | undefined): void {
    this.addSources(run && !isLost(run) ? run.seen : [UNKNOWN_SOURCE]);
    if (run?.status === 'ok' && listFiles(run).length > 0) this.#runsWithFiles.set(run.runId, run);
  }

  /** Builds the reply that the model reads of a run. It shows new shapes, and keeps a result that is too long. */
  describeRun(run: RunResult, notices: string[] = [], maxChars = this.maxChars): Reply {
    this.addSources(run.seen);
    if (run.status === 'ok') this.includeRun(run);
    const findTool = this.#createToolFinder();
    return formatResult(run, maxChars, notices, {
      earlierImages: this.#earlierImages,
      findTool,
      showShapes: (maxShapeChars) => {
        const { session, text } = showShapes(this.session, run, findTool, maxShapeChars);
        this.session = session;
        return text;
      },
      keepResult: (value, maxShapeChars) => {
        const { maxStateBytes } = this.limits;
        const { session, notice } = keepResult(this.session, value, { maxStateBytes, maxShapeChars });
        this.session = session;
        return notice;
      },
    });
  }

  /** Builds a reply that the model need not read, because it is told of the run in another way. */
  previewRun(run: RunResult, notices: string[] = []): Reply {
    const context = { earlierImages: this.#earlierImages, findTool: this.#createToolFinder() };
    return formatResult(run, this.maxChars, notices, context);
  }

  /** Passes `onFile` the files of the runs that the model has been told of since the last call. */
  async deliverFiles(): Promise<void> {
    const runs = [...this.#runsWithFiles.values()];
    this.#runsWithFiles.clear();
    for (const file of runs.flatMap(listFiles)) await callSafely('onFile', () => this.options.onFile?.(file));
  }

  /** Checks the history that the model is about to read, and takes `userText` from it unless the host gave its own. */
  readHistory(contents: HistoryContents): void {
    this.checkHistory(contents);
    // The pasted text stays in the history, where a later request could not tell it from what the user typed.
    const { seen = [], userText } = this.options;
    if (seen.length > 0 || userText !== undefined) this.session = { ...this.session, hasPastedText: true };
    if (!this.session.hasPastedText) this.userText = contents.typed.join('\n');
  }

  /** Adds `UNKNOWN_SOURCE` if a history holds anything whose sources the session may lack. */
  checkHistory({ entries, hasFiles }: Omit<HistoryContents, 'typed'>): void {
    if (this.hasUnknownSource) return;
    const known = new Set(this.session.history);
    if (hasFiles || entries.some((entry) => !known.has(hashEntry(entry)))) this.addUnknownSource();
  }

  /** Remembers entries of the history whose sources are all in the session's `seen`. */
  recordHistory(entries: readonly unknown[]): void {
    if (this.hasUnknownSource || entries.length === 0) return;
    const added = new Set(entries.map(hashEntry));
    const older = this.session.history?.filter((hash) => !added.has(hash)) ?? [];
    this.session = { ...this.session, history: [...older, ...added].slice(-MAX_HISTORY_ENTRIES) };
  }

  /** Removes the session's retry link, so that the next script makes all of its writes anew. */
  endRetryLink(): void {
    const { retry: _ended, ...session } = this.session;
    this.session = session;
  }

  /** Counts the images of a reply that the model reads. */
  countImages({ images }: Reply): void {
    if (this.settings.limitImageSizes === false) return;
    for (const { data } of images) {
      this.session = { ...this.session, images: addImage(this.session.images ?? NO_IMAGES, data) };
    }
  }

  /** Raises the session's count of images to that of the history, for an adapter that can see the history. */
  includeImages(history: ImageCount): void {
    if (history.count === 0) return;
    const { count, hasLarge } = this.session.images ?? NO_IMAGES;
    const images = { count: Math.max(count, history.count), hasLarge: hasLarge || history.hasLarge };
    this.session = { ...this.session, images };
  }

  get #earlierImages() {
    const { limitImageSizes = true, spansConversations = false } = this.settings;
    return limitImageSizes ? { ...(this.session.images ?? NO_IMAGES), spansConversations } : undefined;
  }

  #createToolFinder() {
    const toolsets = new Map(this.executor[TOOLSETS]().map(({ name, tools }) => [name, tools]));
    return ({ module, tool }: CallRecord) => toolsets.get(module)?.get(tool);
  }
}
