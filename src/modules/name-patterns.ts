// Matches tools' names against the patterns of `include` and `exclude`. A plain name is looked up and not compared with
// every tool, so a list that names each of many thousand tools takes linear time.
import { matchesWildcard } from '../util/wildcard.js';

const hasWildcard = (pattern: string) => pattern.includes('*');

/** Returns a function that tests whether a name matches any of the patterns. */
export function createNameMatcher(patterns: readonly string[]): (name: string) => boolean {
  const exact = new Set(patterns);
  const wildcards = patterns.filter(hasWildcard);
  return (name) => exact.has(name) || wildcards.some((pattern) => matchesWildcard(pattern, name));
}

/** Returns the patterns that match none of the names. */
export function listUnmatchedPatterns(patterns: readonly string[], names: readonly string[]): string[] {
  const known = new Set(names);
  const isMatched = (pattern: string) =>
    hasWildcard(pattern) ? names.some((name) => matchesWildcard(pattern, name)) : known.has(pattern);
  return patterns.filter((pattern) => !isMatched(pattern));
}
