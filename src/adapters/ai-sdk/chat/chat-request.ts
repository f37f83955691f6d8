// Takes one request of `useChat` through its stages: resume the scripts that it answers, run the model, and ask for the
// approvals that are open. Only the session and the store link one request to the next, so any replica can take it.
import type { AttachedFile } from '../../../agent/attached-files.js';
import { createTextReply, type Reply } from '../../../agent/format-result.js';
import { NOTICE_MARKERS } from '../../../agent/history.js';
import { formatWrites } from '../../../agent/notices.js';
import { createSerialQueue } from '../../../agent/serial-queue.js';
import { collectWrites, isResumable } from '../../../agent/session.js';
import { RUN_TYPESCRIPT } from '../../../agent/tool-definitions.js';
import { Toolbox } from '../../../agent/toolbox.js';
import type { CallRecord, RunResult } from '../../../core/result.js';
import type { Executor } from '../../../executor.js';
import { randomId } from '../../../util/hash.js';
import type { Part } from '../parts.js';
import { answerCall, type ToolCall, type ToolEvent } from '../tools.js';
import {
  buildRequestChunks,
  buildResultChunk,
  findDecidedCall,
  isAnswered,
  isLateDenial,
  isPartOfRun,
  showsApproval,
} from './approval-parts.js';
import { ResponseRecorder, splitPostedMessages } from './chat-history.js';
import { type ChatState, createTurn, type PausedScript, type Turn } from './chat-session.js';
import {
  buildHistory,
  buildNoticePart,
  type Chunk,
  countScriptResults,
  findContinuedMessage,
  findScriptPart,
  hasNotice,
  isInLastStep,
  listParts,
  type UiMessage,
} from './messages.js';
import { buildModelTools } from './model-tools.js';
import type { ChatOptions } from './options.js';
import { collectDecisions, listDecidable, type Resumed, resumeScript } from './resume-script.js';
import { buildFileChunk, createEventWriter } from './run-parts.js';

const REPEATED_REQUEST =
  'The script was not run. This request was sent before, and its first attempt may have made writes. Tell the user what is known, and that a new message is needed to do more.';
const LOST_ANSWER_HEADING = `${NOTICE_MARKERS.chat}: part of your last answer is missing from this conversation. Its scripts made these writes:`;
const RESUMED_HEADING = `${NOTICE_MARKERS.chat}: the user has answered an earlier request for approval.`;
const OUTCOMES_HEADING = `${NOTICE_MARKERS.chat}:`;
const LATE_DENIAL = 'The denial came too late: the call had already been approved.';

/** A host that stores no data parts never posts a notice back, so the notices that are kept need a limit. */
const MAX_NOTICES = 20;

export class ChatRequest {
  readonly #toolbox: Toolbox;
  readonly #recorder: ResponseRecorder;
  readonly #chat: ChatState;
  readonly #turn: Turn;
  readonly #continued: UiMessage | undefined;
  readonly #enqueueSave = createSerialQueue();
  /** The new replies of the resumed scripts, by the part that holds the old one. */
  readonly #replies = new Map<Part, Reply>();
  /** The files that wait for the response's first chunk, because that one gives the message its id. */
  #unsentFiles: Chunk[] | undefined = [];
  /** How many scripts' results the browser has for this turn. */
  #scriptCount: number;
  /** Whether this request was sent before. Its model may then run no script, as it cannot see what the first one did. */
  #isRepeat: boolean;
  #hasResumed = false;
  #needsApproval = false;
  /** A problem to show the person when the rest of the response has been sent. */
  #errorText: string | undefined;

  constructor(
    private readonly executor: Executor,
    private readonly options: ChatOptions<UiMessage[], Chunk>,
    private readonly write: (chunk: Chunk) => void,
  ) {
    const { messages, messageId } = options;
    const { chat = { scripts: [], notices: [] }, ...session } = options.session ?? { state: {}, seen: [] };
    this.#toolbox = new Toolbox(executor, { ...options, session, onFile: (file) => this.#sendFile(file) });
    this.#toolbox.conversation.readHistory(splitPostedMessages(messages));
    this.#recorder = new ResponseRecorder(this.#toolbox.conversation);
    this.#chat = structuredClone(chat);
    this.#chat.notices = chat.notices.filter((notice) => !hasNotice(messages, notice));
    this.#continued = findContinuedMessage(messages, messageId);

    const userMessageId = messages.findLast(({ role }) => role === 'user')?.id ?? '';
    this.#turn = this.#chat.turn?.messageId === userMessageId ? this.#chat.turn : this.#startTurn(userMessageId);
    this.#scriptCount = countScriptResults(messages, userMessageId) ?? 0;
    this.#isRepeat = this.#turn.answering || this.#scriptCount < this.#turn.scriptCount;
  }

  async answer(): Promise<void> {
    if (this.#continued) this.write({ type: 'start', messageId: this.#continued.id });
    const modelHasTurn = await this.#applyAnswers();
    const finish = modelHasTurn ? await this.#runModel() : await this.#save();
    this.#flushFiles();
    // The session has been saved by now, so an answer finds its run however soon it comes.
    await this.#requestApprovals();
    this.write(finish ?? { type: 'finish' });
    if (this.#errorText) this.write({ type: 'error', errorText: this.#errorText });
  }

  /** Ends the last turn. If the browser never received some of its writes, the model is told of them. */
  #startTurn(messageId: string): Turn {
    const last = this.#chat.turn;
    if (last && (countScriptResults(this.options.messages, last.messageId) ?? Infinity) < last.scriptCount)
      this.#addNotice(this.#formatWrites(LOST_ANSWER_HEADING, last));
    this.#toolbox.conversation.endRetryLink();
    this.#chat.turn = createTurn(messageId);
    return this.#chat.turn;
  }

  /** Resumes the scripts that have answers, and closes the answered parts. Returns whether the model should go on. */
  async #applyAnswers(): Promise<boolean> {
    const continued = this.#continued;
    const answers = listParts(this.options.messages).filter(isAnswered);
    const calls = new Map<Part, CallRecord | undefined>();
    for (const script of this.#chat.scripts) {
      const own = answers.filter((part) => isPartOfRun(part, script.runId));
      const run = own.length > 0 ? await this.#resume(script, own) : undefined;
      if (run) for (const part of own) calls.set(part, findDecidedCall(part, run));
    }
    if (!continued) return true;
    // The parts stay answered, so that the browser can send them again.
    if (this.#errorText) return false;

    const closing = listParts([continued]).filter(isAnswered);
    for (const part of closing) {
      this.write(buildResultChunk(part, calls.get(part)));
      if (isLateDenial(part, calls.get(part))) this.#errorText = LATE_DENIAL;
    }
    const isStale = closing.length > 0 && !closing.some((part) => calls.has(part));
    // An answer to an earlier message would appear in the middle of the chat. The model reads the result next turn.
    return continued === this.options.messages.at(-1) && !this.#needsApproval && !isStale;
  }

  /** Resumes one script. Returns its run, or `undefined` if there is nothing new to tell of it. */
  async #resume(script: PausedScript, answers: Part[]): Promise<RunResult | undefined> {
    const stored = await this.executor.inspect(script.runId);
    if (!stored) return undefined;
    const isVisible = answers.some((part) => this.#continued?.parts.includes(part));
    const write = isVisible ? this.write : () => {};
    const request = { toolbox: this.#toolbox, options: this.options, script, stored, answers, write };
    // An answer in another message cannot be closed, so it is posted again with every request.
    const hasNews = Object.keys(collectDecisions(request)).length > 0 || (script.ended && !this.#continued);
    if (!isVisible && !hasNews) return undefined;

    const resumed = await resumeScript(request);
    if (!resumed) return undefined;
    if ('error' in resumed) {
      if (isVisible) this.#errorText = `The script could not go on. Send the answer again. ${resumed.error.message}`;
      return undefined;
    }
    const { run, advanced } = resumed;
    // Another request has applied these answers and not yet saved the session, so its model may be running scripts.
    if (isVisible && !advanced && !script.ended) this.#isRepeat = true;
    if (isVisible && listDecidable(run, this.options).length > 0) this.#needsApproval = true;
    if (advanced) {
      this.#hasResumed = true;
      if (!isResumable(run)) script.ended = true;
      if (this.#continued === this.options.messages.at(-1)) this.#recordWrites(run);
    }
    this.#deliverReply(script, resumed);
    return run;
  }

  /** Puts a resumed script's reply in place of its old one. If the model would not read it there next, it gets a notice. */
  #deliverReply({ toolCallId }: PausedScript, { reply }: Resumed): void {
    const continued = this.#continued;
    const part = continued && findScriptPart(continued, toolCallId);
    if (part) {
      this.#replies.set(part, reply);
      this.#toolbox.conversation.recordHistory([reply]);
      this.write({ type: 'tool-output-available', toolCallId, output: reply });
    }
    if (!part || !isInLastStep(continued, part)) this.#addNotice(`${RESUMED_HEADING}\n\n${reply.text}`);
  }

  /** Streams the model's answer, except for its `finish` chunk, which is returned. */
  async #runModel(): Promise<Chunk | undefined> {
    if (!this.#continued && !this.#isRepeat) await this.#catchUp();
    const { notices } = this.#chat;
    const { tools, whenIdle } = buildModelTools(this.#toolbox, (call) => this.#answerCall(call));
    let finish: Chunk | undefined;
    try {
      if (!this.#isRepeat) this.#turn.answering = true;
      await this.#save();
      const messages = buildHistory(this.options.messages, this.#replies, notices);
      const stream = await this.options.respond({ messages, tools, needsApproval: () => this.#needsApproval });
      if (typeof stream?.getReader !== 'function')
        throw new TypeError('respond must return a UI message stream, such as streamText(...).toUIMessageStream().');
      const unsent = notices.map(buildNoticePart);
      for await (const chunk of stream) {
        this.#recorder.record(chunk);
        if (chunk.type === 'finish') finish = chunk;
        else if (chunk.type === 'start' && this.#continued) this.write({ ...chunk, messageId: this.#continued.id });
        else this.write(chunk);
        // These follow the first chunk, because that one gives the message its id.
        for (const part of unsent.splice(0)) this.write(part);
        this.#flushFiles();
      }
    } finally {
      await whenIdle();
      this.#recorder.end();
      if (!this.#isRepeat) this.#turn.answering = false;
      await this.#save();
    }
    return finish;
  }

  /** Before the model answers a new message, tells it of the background runs, and forgets the scripts that are over. */
  async #catchUp(): Promise<void> {
    const outcomes = await this.#toolbox.takeOutcomes();
    if (outcomes) this.#addNotice(`${OUTCOMES_HEADING}\n\n${outcomes}`);
    const waiting: PausedScript[] = [];
    for (const script of this.#chat.scripts) {
      const run = script.ended ? undefined : await this.executor.inspect(script.runId);
      if (run && (isResumable(run) || (run.status === 'error' && run.error.code === 'store_unavailable')))
        waiting.push(script);
    }
    this.#chat.scripts = waiting;
  }

  async #answerCall(call: ToolCall): Promise<Reply> {
    await this.#recorder.checkCall(call);
    const isScript = call.name === RUN_TYPESCRIPT.name;
    if (isScript && this.#isRepeat)
      return createTextReply(`${REPEATED_REQUEST}\n\n${this.#formatWrites('Writes:', this.#turn)}`.trim(), true);
    const writeEvent = createEventWriter(this.write);
    const onEvent = (event: ToolEvent) => {
      writeEvent(event);
      return this.options.onEvent?.(event);
    };
    const { reply, run } = await answerCall(this.#toolbox, call, { ...this.options, onEvent });
    if (isScript) this.#scriptCount++;
    if (!run) return reply;
    if (run.status === 'paused') this.#chat.scripts.push({ runId: run.runId, toolCallId: call.toolCallId });
    if (listDecidable(run, this.options).length > 0) this.#needsApproval = true;
    this.#recordWrites(run);
    // If this threw, the SDK would hide the script's writes from the model. The request's last save reports a failure.
    await this.#save().catch(() => {});
    return reply;
  }

  /** Adds a part for each open approval that the browser does not have, such as one whose response was lost. */
  async #requestApprovals(): Promise<void> {
    const closed = new Set(this.#continued?.parts);
    const shown = listParts(this.options.messages).filter(
      (part) => part.state === 'approval-requested' || (isAnswered(part) && (this.#errorText || !closed.has(part))),
    );
    for (const { runId, toolCallId, ended } of this.#chat.scripts) {
      const run = ended ? undefined : await this.executor.inspect(runId);
      for (const approval of listDecidable(run, this.options)) {
        if (shown.some((part) => showsApproval(part, runId, approval))) continue;
        for (const chunk of buildRequestChunks(runId, toolCallId, approval)) this.write(chunk);
      }
    }
  }

  #recordWrites({ calls }: RunResult): void {
    const writes = collectWrites(calls);
    if (Object.keys(writes).length === 0) return;
    Object.assign(this.#turn.writes, writes);
    this.#turn.scriptCount = Math.max(this.#turn.scriptCount, this.#scriptCount);
  }

  #formatWrites(heading: string, { writes }: Turn): string {
    return formatWrites(heading, writes, this.#toolbox.conversation.maxChars);
  }

  #sendFile(file: AttachedFile): unknown {
    if (this.#unsentFiles) this.#unsentFiles.push(buildFileChunk(file));
    else this.write(buildFileChunk(file));
    return this.options.onFile?.(file);
  }

  #flushFiles(): void {
    for (const chunk of this.#unsentFiles ?? []) this.write(chunk);
    this.#unsentFiles = undefined;
  }

  #addNotice(text: string): void {
    this.#toolbox.conversation.recordHistory([text]);
    this.#chat.notices = [...this.#chat.notices, { id: randomId(), text }].slice(-MAX_NOTICES);
  }

  /** A repeated request that has changed nothing saves nothing, as it would overwrite what the first one saves. */
  async #save(): Promise<undefined> {
    if (this.#isRepeat && !this.#hasResumed) return;
    await this.#enqueueSave(async () =>
      this.options.saveSession(structuredClone({ ...this.#toolbox.session, chat: this.#chat })),
    );
  }
}
