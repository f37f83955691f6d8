// Keeps a session for each user and conversation in the store, so that any replica can serve the next request.
//
// A conversation's scripts run one at a time, because each needs the session that the last one left. A lease makes
// replicas take turns. Each save is also conditional on the version that was read, so a replica that has lost its
// lease cannot overwrite a newer session.
import { isRecord } from '../../sandbox/json.js';
import { createSerialQueue } from '../agent/serial-queue.js';
import { isSession, type Session } from '../agent/session.js';
import { RunFailure, refused } from '../core/errors.js';
import type { Limits } from '../core/limits.js';
import { acquireLease, BUSY } from '../journal/lease.js';
import { callStore } from '../journal/store-errors.js';
import type { Store } from '../store/store.js';
import { sha256 } from '../util/hash.js';

/** A stored session is the JSON `{ version, session }`. */
const FORMAT = 1;
/** A session is kept for at least this long after its last script. */
const MIN_KEEP_MS = 7 * 86_400_000;
/** Past this many requests of one conversation on one replica, more are refused. */
const MAX_QUEUED = 100;

const UNREADABLE = refused('corrupt_record', "This conversation's session cannot be read. Start a new conversation.");
const NEWER = refused('newer_record', "A newer version of the gateway saved this conversation's session. Try again.");

export interface SessionOwner {
  userId: string;
  /** All of a user's requests that have no conversation id share one session. */
  conversationId: string | undefined;
}

export interface OpenSession {
  /** The session as it was read. */
  session: Session;
  /** Returns false if the store failed, or if somebody else has saved the session since. It never throws. */
  save(session: Session): Promise<boolean>;
}

export class SessionRepository {
  /** Requests wait here first, so that only one of a conversation's asks the store for the lease at a time. */
  readonly #queues = new Map<string, { enqueue: ReturnType<typeof createSerialQueue>; size: number }>();

  constructor(private readonly store: Store) {}

  /** Calls `work` when it is this request's turn. Throws `RunFailure` if the session cannot be had. */
  async use<T>(
    { userId, conversationId }: SessionOwner,
    { limits, signal }: { limits: Readonly<Limits>; signal: AbortSignal },
    work: (open: OpenSession) => Promise<T>,
  ): Promise<T> {
    const key = `session:${sha256(JSON.stringify([userId, conversationId ?? null]))}`;
    const queue = this.#queues.get(key) ?? { enqueue: createSerialQueue(), size: 0 };
    if (queue.size >= MAX_QUEUED) throw new RunFailure(BUSY);
    this.#queues.set(key, queue);
    queue.size++;
    try {
      return await queue.enqueue(async () => {
        const throwIfCancelled = () => signal.throwIfAborted();
        throwIfCancelled();
        const maxWaitMs = limits.compileMs + limits.timeoutMs;
        const release = await acquireLease(this.store, key, { maxWaitMs, throwIfCancelled });
        try {
          // A run may wait for `pauseMs`, and its outcome is then kept for as long again.
          return await work(await this.#open(key, Math.max(MIN_KEEP_MS, 2 * limits.pauseMs)));
        } finally {
          await release();
        }
      });
    } finally {
      if (--queue.size === 0) this.#queues.delete(key);
    }
  }

  async #open(key: string, ttlMs: number): Promise<OpenSession> {
    const stored = await callStore(() => this.store.get(key));
    let version = stored?.version ?? 0;
    const enqueue = createSerialQueue();
    const save = async (session: Session) => {
      const value = JSON.stringify({ version: FORMAT, session });
      // A full store may evict a session, unless it is what keeps a write from being repeated.
      const expendable = !session.retry && !session.waiting && !session.background;
      const saved = await callStore(() => this.store.compareAndSet(key, value, { version, ttlMs, expendable }));
      if (saved) version++;
      return saved;
    };
    return {
      session: stored ? decodeSession(stored.value) : { state: {} },
      save: (session) => enqueue(() => save(session)).catch(() => false),
    };
  }
}

function decodeSession(text: string): Session {
  let record: unknown;
  try {
    record = JSON.parse(text);
  } catch {
    throw new RunFailure(UNREADABLE);
  }
  const { version, session } = isRecord(record) ? record : {};
  if (typeof version === 'number' && version > FORMAT) throw new RunFailure(NEWER);
  if (version !== FORMAT || !isSession(session)) throw new RunFailure(UNREADABLE);
  return session as Session;
}
