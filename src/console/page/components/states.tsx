// What a page shows while it loads, when it has failed, and when it has nothing to show.
import type { ComponentChildren } from 'preact';
import { formatCount } from '../format.js';
import type { Resource } from '../use-resource.js';
import { Text } from './text.js';

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="card empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

export function UnreadableRuns({ count }: { count: number }) {
  if (count === 0) return null;
  return (
    <p class="notice bad">
      This list leaves out {formatCount(count, 'run')} that cannot be read. Check that the console's store has the same
      encryption key as the backend's, and that the console is not of an older release.
    </p>
  );
}

export function Loading({ children = 'Loading…' }: { children?: ComponentChildren }) {
  return (
    <p class="loading" role="status">
      {children}
    </p>
  );
}

/** Shows a resource's data. If a refresh fails, the data stays, under a notice that it may be out of date. */
export function Loaded<Data>(props: { resource: Resource<Data>; children(data: Data): ComponentChildren }) {
  const { data, error, reload } = props.resource;
  if (data === undefined && !error) return <Loading />;
  return (
    <>
      {error && (
        <div class={data === undefined ? 'card empty' : 'notice bad stale'} role="alert">
          {data === undefined && <h2>This could not be loaded</h2>}
          <p>
            <Text>{error.message}</Text> {data !== undefined && 'What you see may be out of date.'}
          </p>
          <button type="button" onClick={reload}>
            Try again
          </button>
        </div>
      )}
      {data !== undefined && props.children(data)}
    </>
  );
}
