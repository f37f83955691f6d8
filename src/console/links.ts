// Builds links into the console. The page's own address is in the fragment, which a browser never sends to a server.

/** A run's id finds it only together with its scope. */
export interface RunAddress {
  runId: string;
  scope?: string | undefined;
}

export function formatRunFragment({ runId, scope }: RunAddress): string {
  return `#/run?${new URLSearchParams({ id: runId, ...(scope !== undefined && { scope }) })}`;
}

/** Returns the link to a run's page. It grants nothing: whoever opens it must sign in. */
export function formatRunLink(consoleUrl: string | URL, run: RunAddress): string {
  return new URL(formatRunFragment(run), consoleUrl).href;
}
