// Decides which runs an identity may see.
import type { ScopeFilter } from '../run/list-runs.js';
import type { ConsoleIdentity } from './options.js';

export function isLimited({ scopes, scopePrefix }: ConsoleIdentity): boolean {
  return scopes !== undefined || scopePrefix !== undefined;
}

/** Only an identity with no limit sees the runs that have no scope. */
export function canSee(identity: ConsoleIdentity, scope: string | undefined): boolean {
  if (!isLimited(identity)) return true;
  const { scopes = [], scopePrefix } = identity;
  return (
    scope !== undefined && (scopes.includes(scope) || (scopePrefix !== undefined && scope.startsWith(scopePrefix)))
  );
}

/** Returns the filters for the runs that are both wanted and allowed. A `*` at the end of `wanted` makes it a prefix. */
export function selectScopes(identity: ConsoleIdentity, wanted: string | undefined): ScopeFilter[] {
  if (wanted !== undefined && !wanted.endsWith('*')) return canSee(identity, wanted) ? [{ scope: wanted }] : [];
  const prefix = wanted?.slice(0, -1) ?? '';
  if (!isLimited(identity)) return [prefix ? { scopePrefix: prefix } : {}];

  const { scopes = [], scopePrefix } = identity;
  const filters: ScopeFilter[] = scopes.filter((scope) => scope.startsWith(prefix)).map((scope) => ({ scope }));
  if (scopePrefix?.startsWith(prefix)) filters.push({ scopePrefix });
  else if (scopePrefix && prefix.startsWith(scopePrefix)) filters.push({ scopePrefix: prefix });
  return filters;
}
