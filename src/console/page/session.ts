import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Session } from '../api-types.js';

export const SessionContext = createContext<Session>({ id: '', role: 'viewer', readOnly: true });

/** Returns why the user cannot decide, or `undefined` if they can. The handler enforces this; the page only explains. */
export function useReadOnlyReason(): string | undefined {
  const { role, readOnly } = useContext(SessionContext);
  if (readOnly) return 'This console is read-only, as it has no tools with which to resume a run.';
  return role === 'viewer' ? 'You are a viewer. Only an approver can decide.' : undefined;
}
