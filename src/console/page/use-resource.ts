// Loads data for a component, and keeps it up to date.
import { useEffect, useState } from 'preact/hooks';
import type { ListPage } from '../api-types.js';
import { type ApiError, events, get, type Params } from './api.js';

export const REFRESH_MS = 2000;
/** The wait between refreshes is at least this many times as long as the last one took, to spare a busy store. */
const IDLE_FACTOR = 10;

export interface Resource<Data> {
  data?: Data | undefined;
  /** If there is `data` too, it is from before this failure. */
  error?: ApiError | undefined;
  reload(): void;
}

/**
 * Calls `load` whenever `key` changes. `refreshMs` says how soon to call it again, or `undefined` for never. A page
 * that is hidden is not refreshed until it is shown.
 */
export function useResource<Data>(
  key: unknown,
  load: (signal: AbortSignal, previous: Data | undefined) => Promise<Data>,
  refreshMs?: (data: Data | undefined) => number | undefined,
): Resource<Data> {
  const id = JSON.stringify(key);
  const [state, setState] = useState<Resource<Data> & { id: string }>();

  useEffect(() => {
    let controller = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    let data: Data | undefined;

    function stop(): void {
      controller.abort();
      clearTimeout(timer);
    }

    async function reload(): Promise<void> {
      stop();
      controller = new AbortController();
      const { signal } = controller;
      const startedAt = performance.now();
      const outcome = await load(signal, data).then(
        (loaded) => ({ data: loaded }),
        (error: ApiError) => ({ data, error }),
      );
      if (signal.aborted) return;
      data = outcome.data;
      setState({ id, ...outcome, reload });
      const waitMs = refreshMs?.(data);
      if (waitMs === undefined) return;
      const idleMs = 'error' in outcome ? 0 : (performance.now() - startedAt) * IDLE_FACTOR;
      timer = setTimeout(refresh, Math.max(waitMs, idleMs));
    }

    function refresh(): void {
      if (!document.hidden && refreshMs?.(data) !== undefined) void reload();
    }

    void reload();
    events.addEventListener('changed', refresh);
    document.addEventListener('visibilitychange', refresh);
    return () => {
      stop();
      events.removeEventListener('changed', refresh);
      document.removeEventListener('visibilitychange', refresh);
    };
  }, [id]);

  return state?.id === id ? state : { reload() {} };
}

/** Loads a page of a list. The handler ends a long search early, so this asks for more until it has enough to show. */
export async function loadPage<Run>(
  api: string,
  params: Params,
  signal: AbortSignal,
  onProgress?: (part: ListPage<Run>) => void,
): Promise<ListPage<Run>> {
  const enough = 25;
  let page = await get<ListPage<Run>>(api, params, signal);
  // Unreadable runs count too, or a wrong encryption key would make every refresh read the whole store.
  while (page.cursor && page.runs.length + page.unreadable < enough) {
    onProgress?.(page);
    const next = await get<ListPage<Run>>(api, { ...params, cursor: page.cursor }, signal);
    page = { ...next, runs: [...page.runs, ...next.runs], unreadable: page.unreadable + next.unreadable };
  }
  return page;
}
