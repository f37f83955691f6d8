// Builds `extra`, the argument that gives a handler its signal, context and secrets. The functions that read it also
// accept the `extra` of versions 1 and 2 of the MCP SDK, so one handler works in all three.
import type { Progress } from '../core/tool-output.js';
import { randomId } from '../util/hash.js';
import { ModuleError } from './module-error.js';

// The secrets and the context are stored in `_meta` under these keys.
export const SECRETS_KEY = 'app.odel/secrets';
export const CONTEXT_KEY = 'app.odel/context';

/** Identifies the user and the request that a call is made for. */
export interface ModuleContext {
  userId: string;
  conversationId?: string;
  displayName?: string;
  /** Milliseconds since 1970. */
  timestamp: number;
  requestId: string;
}

export type Secrets = Readonly<Record<string, string | undefined>>;

interface Request {
  /** Aborts when the run ends, or when the call has run past its `timeoutMs`. */
  signal: AbortSignal;
  _meta: Record<string, unknown>;
}

export interface ToolExtra<Locals = unknown> extends Request {
  /** Holds `signal` and `_meta` again, because version 2 of the MCP SDK puts them here. */
  mcpReq: Request;
  /** A write has the same key when a retried run repeats it. Pass it on to APIs that accept an idempotency key. */
  idempotencyKey: string;
  locals: Locals;
  /** Emits a `progress` event of the run. */
  reportProgress(progress: Progress): void;
  /** Returns the time until the run's or the call's `timeoutMs` is up. It is not set if there is neither. */
  getTimeLeftMs?: (() => number) | undefined;
}

/** The `extra` of Glovebox or of the MCP SDK. */
export interface AnyExtra {
  _meta?: object | undefined;
  mcpReq?: { _meta?: object | undefined } | undefined;
}

/** The values from which `createExtra` builds an `extra`. */
export interface ExtraParts {
  signal: AbortSignal;
  idempotencyKey: string;
  context: ModuleContext;
  locals?: unknown;
  secrets?: Secrets | undefined;
  reportProgress?: (progress: Progress) => void;
  getTimeLeftMs?: () => number;
}

export function createExtra({
  signal,
  idempotencyKey,
  context,
  locals,
  secrets,
  reportProgress,
  getTimeLeftMs,
}: ExtraParts): ToolExtra {
  const _meta = { [CONTEXT_KEY]: { ...context }, [SECRETS_KEY]: { ...secrets } };
  return {
    signal,
    _meta,
    mcpReq: { signal, _meta },
    idempotencyKey,
    locals,
    reportProgress: reportProgress ?? (() => {}),
    getTimeLeftMs,
  };
}

/** Fills in defaults for the required fields that a context lacks. */
export function withContextDefaults(context: Partial<ModuleContext> | undefined, requestId?: string): ModuleContext {
  return {
    ...context,
    userId: context?.userId ?? 'anonymous',
    timestamp: context?.timestamp ?? Date.now(),
    requestId: context?.requestId ?? requestId ?? randomId(),
  };
}

function readMeta(extra: AnyExtra, key: string): Record<string, unknown> {
  const meta = (extra.mcpReq?._meta ?? extra._meta) as Record<string, Record<string, unknown> | undefined> | undefined;
  return meta?.[key] ?? {};
}

/** Returns the call's context, with defaults for the required fields that it lacks. */
export function getModuleContext(extra: AnyExtra): ModuleContext {
  return withContextDefaults(readMeta(extra, CONTEXT_KEY));
}

/** Returns a secret of the handler's module, or `undefined` if it is not set. */
export function getOptionalSecret(extra: AnyExtra, name: string): string | undefined {
  const secret = readMeta(extra, SECRETS_KEY)[name];
  return typeof secret === 'string' ? secret : undefined;
}

/** Returns a secret. Throws a `ModuleError` with the code MISSING_SECRET if it is not set or is empty. */
export function getRequiredSecret(extra: AnyExtra, name: string): string {
  const secret = getOptionalSecret(extra, name);
  if (!secret) throw ModuleError.missingSecret(name);
  return secret;
}
