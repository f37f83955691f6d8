// Runs the agent for each customer's message, and stores the conversation. A turn belongs to no request, so it goes on
// if the browser leaves.
import { randomUUID } from 'node:crypto';
import { streamAgent } from 'glovebox/openai';
import { KEEP_MS } from './backend.mjs';
import { HttpError } from './http.mjs';
import { formatScope } from './users.mjs';

const INSTRUCTIONS = "You are a shop's support assistant. A manager approves refunds and emails, which can take hours.";

export class Conversations {
  #backend;
  /** The turns that are running in this process, by customer id. */
  #turns = new Map();

  constructor(backend) {
    this.#backend = backend;
  }

  /** Returns the entries that the customer sees, and whether the agent is still answering. */
  async loadThread(customer) {
    const turn = this.#turns.get(customer.id);
    const { entries } = turn ?? (await this.#load(customer));
    return { entries, isAnswering: turn !== undefined };
  }

  /** Returns once the message is stored. The agent then answers it in the background. */
  async send(customer, text) {
    const conversation = await this.#load(customer);
    if (this.#turns.has(customer.id)) throw new HttpError(409, 'Your last message is still being answered.');
    this.#turns.set(customer.id, conversation);
    addEntry(conversation.entries, { type: 'user', text });
    conversation.history.push({ role: 'user', content: text });
    this.#backend.changes.emit(customer.id);

    const saved = this.#saveUnfinished(customer, conversation);
    saved
      .then(() => this.#runTurn(customer, conversation))
      .catch(console.error)
      .finally(() => {
        this.#turns.delete(customer.id);
        this.#backend.changes.emit(customer.id);
      });
    await saved;
  }

  async #runTurn(customer, conversation) {
    const { client, model, changes, createOwnerExecutor } = this.#backend;
    const events = streamAgent({
      client,
      model,
      executor: createOwnerExecutor(customer),
      instructions: INSTRUCTIONS,
      input: conversation.history,
      session: conversation.session,
      // A script that needs approval waits in the store while the chat goes on. The model is told how it ended at its
      // next turn.
      whileWaiting: 'keep',
    });
    for await (const event of events) {
      applyEvent(conversation, event);
      if (event.type === 'result') await this.#saveUnfinished(customer, conversation);
      changes.emit(customer.id);
    }
    await this.#save(customer, conversation);
  }

  async #load(customer) {
    const stored = await this.#backend.store.get(formatKey(customer));
    return stored ? { ...JSON.parse(stored.value), version: stored.version } : { entries: [], history: [], version: 0 };
  }

  /** Saves a turn with a last entry that says it was cut off. That entry is seen only if the turn is never finished. */
  #saveUnfinished(customer, conversation) {
    const entries = [...conversation.entries];
    addEntry(entries, { type: 'error', text: 'The answer was interrupted.' });
    return this.#save(customer, conversation, entries);
  }

  /** The save depends on the version that was loaded, so it cannot overwrite a turn that it has not seen. */
  async #save(customer, conversation, entries = conversation.entries) {
    const { history, session, version } = conversation;
    const value = JSON.stringify({ entries, history, session });
    const isSaved = await this.#backend.store.compareAndSet(formatKey(customer), value, { version, ttlMs: KEEP_MS });
    if (!isSaved) throw new HttpError(409, 'Another message arrived at the same time. Send yours again.');
    conversation.version++;
  }
}

/** Conversations share the runs' store to keep the example small. Yours may well be a table of your own. */
const formatKey = (customer) => `conversation:${formatScope(customer)}`;

const addEntry = (entries, entry) => entries.push({ id: randomUUID(), ...entry });

function applyEvent(conversation, event) {
  const { entries } = conversation;
  const script = entries.findLast(({ type }) => type === 'script');
  switch (event.type) {
    case 'text':
      if (entries.at(-1).type !== 'answer') addEntry(entries, { type: 'answer', text: '' });
      entries.at(-1).text += event.delta;
      break;
    case 'script':
      addEntry(entries, { type: 'script', code: event.code, progress: { calls: {}, logs: [] } });
      break;
    case 'call_start':
    case 'call_end':
      script.progress.calls[event.call.id] = event.call;
      break;
    case 'log':
      script.progress.logs.push(event.log);
      break;
    case 'result':
      if (event.run.error?.code === 'not_run') break;
      // From here on the run is read from the store, so the thread shows what a manager decides later.
      script.runId = event.run.runId;
      delete script.progress;
      break;
    case 'done': {
      const { history, session, error } = event.result;
      Object.assign(conversation, { history, session });
      if (!error) break;
      // The provider's message can name the key or the account, so it is logged and not shown.
      console.error(error.message);
      addEntry(entries, { type: 'error', text: `The assistant stopped (${error.code}).` });
    }
  }
}
