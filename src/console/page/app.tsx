// The frame of every page: the sign-in, the navigation, and the choice of page.
import { useEffect, useRef } from 'preact/hooks';
import type { Session, WaitingRun } from '../api-types.js';
import { clearToken, events, get, hasToken } from './api.js';
import { InboxPage } from './approvals/inbox.js';
import { Logo } from './components/logo.js';
import { Empty, Loaded } from './components/states.js';
import { Text } from './components/text.js';
import { formatNumber } from './format.js';
import { useAddress } from './router.js';
import { RunPage } from './run/run.js';
import { RunsPage } from './runs.js';
import { SessionContext } from './session.js';
import { SignIn } from './sign-in.js';
import { ToolsPage } from './tools.js';
import { loadPage, useResource } from './use-resource.js';

const TITLES = new Map([
  ['runs', 'Runs'],
  ['run', 'Run'],
  ['approvals', 'Approvals'],
  ['tools', 'Tools'],
]);
const COUNT_REFRESH_MS = 10_000;

export function App() {
  const session = useResource('session', (signal) => get<Session>('session', {}, signal));
  useEffect(() => {
    events.addEventListener('signed-out', session.reload);
    return () => events.removeEventListener('signed-out', session.reload);
  }, [session.reload]);

  const failure = session.error?.failure;
  if (failure?.code === 'signed_out') return <SignIn signInUrl={failure.signInUrl} onToken={session.reload} />;
  if (!session.data) {
    return (
      <main>
        <Loaded resource={session}>{() => null}</Loaded>
      </main>
    );
  }
  return (
    <SessionContext.Provider value={session.data}>
      <Frame session={session.data} />
    </SessionContext.Provider>
  );
}

function Frame({ session }: { session: Session }) {
  const { page, params } = useAddress();
  const main = useRef<HTMLElement>(null);
  const place = JSON.stringify([page, params.id, params.cursor, params.page]);
  const lastPlace = useRef(place);
  useEffect(() => {
    document.title = `${TITLES.get(page) ?? 'Not found'} · Glovebox`;
    if (lastPlace.current === place) return;
    lastPlace.current = place;
    scrollTo(0, 0);
    // A keyboard or a screen reader goes on from the top of the new page.
    if (document.activeElement?.tagName !== 'INPUT') main.current?.focus({ preventScroll: true });
  }, [place]);

  const current = (...pages: string[]) => (pages.includes(page) ? 'page' : undefined);
  return (
    <>
      <header class="top">
        <button type="button" class="skip" onClick={() => main.current?.focus()}>
          Skip to content
        </button>
        <Logo />
        <nav aria-label="Main">
          <a href="#/runs" aria-current={current('runs', 'run')}>
            Runs
          </a>
          <a href="#/approvals" aria-current={current('approvals')}>
            Approvals <WaitingCount />
          </a>
          <a href="#/tools" aria-current={current('tools')}>
            Tools
          </a>
        </nav>
        <div class="identity">
          <span class="clip">
            <Text>{session.id}</Text>
          </span>
          <span class="tag">{session.readOnly ? 'read-only' : session.role}</span>
          {hasToken() && (
            <button type="button" class="quiet" onClick={signOut}>
              Sign out
            </button>
          )}
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        <Page page={page} params={params} />
      </main>
    </>
  );
}

function signOut(): void {
  clearToken();
  location.reload();
}

function Page({ page, params }: ReturnType<typeof useAddress>) {
  const { id, scope, cursor } = params;
  if (page === 'runs') return <RunsPage params={params} />;
  if (page === 'run' && id) return <RunPage key={JSON.stringify([id, scope])} runId={id} scope={scope} />;
  if (page === 'approvals') return <InboxPage key={cursor} cursor={cursor} />;
  if (page === 'tools') return <ToolsPage params={params} />;
  return (
    <Empty title="There is no such page">
      <a href="#/runs">Go to the runs</a>
    </Empty>
  );
}

function WaitingCount() {
  const { data } = useResource(
    'count',
    (signal) => loadPage<WaitingRun>('inbox', {}, signal),
    () => COUNT_REFRESH_MS,
  );
  const count = data?.runs.reduce((sum, { approvals, omitted }) => sum + approvals.length + omitted, 0);
  return count ? <span class="count">{`${formatNumber(count)}${data?.cursor ? '+' : ''}`}</span> : null;
}
