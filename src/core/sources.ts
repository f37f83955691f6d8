// Names where text came from, so that a policy can tell whether an outsider may have written it.
import { isRecord } from '../../sandbox/json.js';
import { is } from '../util/check-options.js';

/** A tool whose results or errors somebody has read. */
export interface Source {
  module: string;
  tool: string;
}

/** Stands for text that came from no known tool, such as a pasted document. It is never trusted. */
export const UNKNOWN_SOURCE: Readonly<Source> = Object.freeze({ module: '*', tool: '*' });

export const isUnknownSource = ({ module, tool }: Source) =>
  module === UNKNOWN_SOURCE.module && tool === UNKNOWN_SOURCE.tool;

export const toSourceKey = ({ module, tool }: Source) => JSON.stringify([module, tool]);

/** Returns a copy of each distinct source, in the order of first appearance. */
export function mergeSources(...lists: (readonly Source[])[]): Source[] {
  const merged = new Map<string, Source>();
  for (const list of lists) {
    for (const { module, tool } of list) merged.set(toSourceKey({ module, tool }), { module, tool });
  }
  return [...merged.values()];
}

export function isSourceList(value: unknown): value is Source[] {
  const isSource = (item: unknown) =>
    isRecord(item) && typeof item.module === 'string' && typeof item.tool === 'string';
  return Array.isArray(value) && Array.from(value).every(isSource);
}

export const checkSources = is.matching(isSourceList, 'an array of { module, tool }');
