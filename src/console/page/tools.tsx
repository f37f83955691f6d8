// The Tools page: each server's health, a search of the tools, and their declarations.
import { useRef } from 'preact/hooks';
import { type ModuleRow, TOOLS_PER_PAGE, type ToolRow, type ToolsView } from '../api-types.js';
import { get } from './api.js';
import { ScrollingCode } from './components/code.js';
import { Empty, Loaded } from './components/states.js';
import { Text } from './components/text.js';
import { Badge, Disclosure, Filter, Pager, Section, type Tone } from './components/widgets.js';
import { formatCount, formatToolName } from './format.js';
import { replaceAddress } from './router.js';
import { useResource } from './use-resource.js';

const HEALTH_REFRESH_MS = 5000;

const HEALTH: Record<ModuleRow['status'], { label: string; tone: Tone }> = {
  up: { label: 'Up', tone: 'good' },
  starting: { label: 'Starting', tone: 'busy' },
  down: { label: 'Down', tone: 'bad' },
  skipped: { label: 'Skipped', tone: 'plain' },
};

export function ToolsPage({ params }: { params: Record<string, string | undefined> }) {
  const { query, module, scope, page } = params;
  const filters = { query, module, scope };
  const view = useResource(
    [filters, page],
    (signal) => get<ToolsView>('tools', { ...filters, page }, signal),
    () => HEALTH_REFRESH_MS,
  );
  // The last answer stays while the next one loads, so that the page does not jump at each key.
  const shown = useRef(view.data);
  if (view.data || view.error) shown.current = view.data;
  const change = (name: string) => (value: string | number) => replaceAddress('tools', { ...filters, [name]: value });

  return (
    <>
      <div class="heading">
        <h1>Tools</h1>
      </div>
      <search class="filters">
        <Filter label="Search" hint="Name or purpose" value={query} onChange={change('query')} />
        <Filter label="As user" hint={shown.current?.scope ?? 'Name'} value={scope} onChange={change('scope')} />
      </search>
      <Loaded resource={{ ...view, data: shown.current }}>
        {(data) => (
          <>
            <ul class="modules" aria-label="Servers and modules">
              {data.modules.map((row) => (
                <Module key={row.name} row={row} isChosen={row.name === module} onChoose={change('module')} />
              ))}
            </ul>
            {data.total === 0 ? (
              <NoTools hasExecutor={data.hasExecutor} isFiltered={Boolean(query || module)} />
            ) : (
              <Section title={query || module ? 'Matching tools' : 'All tools'} count={data.total}>
                {data.tools.map((row) => (
                  <Tool key={JSON.stringify([data.scope, row.module, row.tool])} row={row} scope={data.scope} />
                ))}
                <Pager page={Number(page ?? 0)} size={TOOLS_PER_PAGE} total={data.total} onPage={change('page')} />
              </Section>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

function NoTools({ hasExecutor, isFiltered }: { hasExecutor: boolean; isFiltered: boolean }) {
  if (hasExecutor && isFiltered) {
    return (
      <Empty title="No tools match">
        <a href="#/tools">Show all tools</a>
      </Empty>
    );
  }
  return (
    <Empty title="No tools to show">
      {hasExecutor
        ? 'No server has given this user any.'
        : 'Enter a user whose runs you can see. A console that was started with only a store has no tools.'}
    </Empty>
  );
}

function Module({ row, isChosen, onChoose }: { row: ModuleRow; isChosen: boolean; onChoose(name: string): void }) {
  const { name, status, message, tools, disabled } = row;
  return (
    <li class="card module">
      <div class="module-name">
        <button type="button" class="row-link" aria-pressed={isChosen} onClick={() => onChoose(isChosen ? '' : name)}>
          <Text>{name}</Text>
        </button>
        <Badge {...HEALTH[status]} />
      </div>
      <p class="muted">{message ? <Text>{message}</Text> : formatCount(tools, 'tool')}</p>
      {disabled.length > 0 && (
        <details>
          <summary>{formatCount(disabled.length, 'disabled tool')}</summary>
          {disabled.map(([tool, reason]) => (
            <p>
              <Text>{`${tool}: ${reason}`}</Text>
            </p>
          ))}
        </details>
      )}
    </li>
  );
}

function Tool({ row, scope }: { row: ToolRow; scope: string | undefined }) {
  const summary = (
    <>
      <span class="mono strong">
        <Text>{formatToolName(row)}</Text>
      </span>
      <span class={row.readOnly ? 'tag' : 'tag warn'}>{row.readOnly ? 'read-only' : 'may write'}</span>
      <span class="muted description">
        <Text>{row.description}</Text>
      </span>
    </>
  );
  return (
    <Disclosure class="row tool" summary={summary}>
      <Declaration params={{ module: row.module, tool: row.tool, scope }} />
    </Disclosure>
  );
}

function Declaration({ params }: { params: Record<string, string | undefined> }) {
  const resource = useResource(params, (signal) => get<{ declaration: string }>('declaration', params, signal));
  return (
    <Loaded resource={resource}>{({ declaration }) => <ScrollingCode text={declaration} label="Declaration" />}</Loaded>
  );
}
