// Keeps the page's address in the URL's fragment, such as `#/runs?status=error`.
import { useEffect, useState } from 'preact/hooks';
import { formatParams, type Params } from './api.js';

export function formatFragment(page: string, params: Params = {}): string {
  const query = formatParams(Object.fromEntries(Object.entries(params).filter(([, value]) => value !== '')));
  return `#/${page}${query && `?${query}`}`;
}

/** Changes the address without adding a step for the Back button, as suits a filter that is being typed. */
export function replaceAddress(page: string, params: Params): void {
  location.replace(formatFragment(page, params));
}

export function useAddress(): { page: string; params: Record<string, string | undefined> } {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const update = () => setHash(location.hash);
    update();
    addEventListener('hashchange', update);
    return () => removeEventListener('hashchange', update);
  }, []);
  const [, page, query] = /^#\/(\w+)\??(.*)$/.exec(hash) ?? [];
  return { page: page ?? 'runs', params: Object.fromEntries(new URLSearchParams(query)) };
}
