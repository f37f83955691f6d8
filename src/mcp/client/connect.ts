// Wraps an MCP server as a module. The module holds one `Connection`, and rebuilds its toolset when the tools change.
import { isDeepStrictEqual } from 'node:util';
import { listWarnings } from '../../modules/build-toolset.js';
import { type Module, TOOLSET } from '../../modules/toolset.js';
import { callSafely } from '../../util/safe-callback.js';
import { Connection, type ServerListing } from './connection.js';
import { toConnectError } from './errors.js';
import { checkMcpOptions, type McpOptions, type McpTool } from './options.js';
import { listUnusedSchemaWarnings } from './pinned-schemas.js';
import { buildToolset, listUnknownToolWarnings } from './toolset.js';

export interface McpModule extends Module {
  /**
   * The server's latest tool list, before `include` and `exclude` apply. Save it and pass it as the `tools` option to
   * put off connecting until the first call.
   */
  readonly tools: readonly McpTool[];
  /** What the server says about how to use it. It is unset until the module has connected. */
  readonly instructions: string | undefined;
  /** Why the server could not be used at the latest attempt. It is unset again once the server answers. */
  readonly connectionError: string | undefined;
  /** Closes the connection, and stops the server's processes if this module started them. Later calls fail. */
  close(): Promise<void>;
}

/** Connects to an MCP server and returns it as a module. Throws a `ModuleError` if the server cannot be reached. */
export async function connectMcp(name: string, options: McpOptions): Promise<McpModule> {
  checkMcpOptions(`connectMcp('${name}')`, options);
  const { signal, onToolsChanged } = options;
  signal?.throwIfAborted();

  let started = false;
  let listing: ServerListing = { tools: options.tools ?? [], instructions: undefined };
  const connection = new Connection(name, options, (latest) => {
    const instructionsChanged = options.includeInstructions && latest.instructions !== listing.instructions;
    // Declarations are cached by toolset, so the toolset is kept when nothing has changed.
    if (!instructionsChanged && isDeepStrictEqual(latest.tools, listing.tools)) {
      listing = { ...latest, tools: listing.tools };
      return;
    }
    toolset = buildToolset(name, latest, options, connection);
    listing = latest;
    if (started) void callSafely('onToolsChanged', () => onToolsChanged?.(latest.tools));
  });
  let toolset = buildToolset(name, listing, options, connection);

  function close(): Promise<void> {
    signal?.removeEventListener('abort', close);
    return connection.close();
  }
  signal?.addEventListener('abort', close);

  if (!options.tools) {
    try {
      await connection.start();
    } catch (error) {
      await close();
      signal?.throwIfAborted();
      throw toConnectError(name, error, connection.listSecrets());
    }
    for (const warning of listUnknownToolWarnings(name, listing.tools, options)) {
      process.emitWarning(warning, { code: 'GLOVEBOX_UNKNOWN_TOOL' });
    }
    for (const warning of listUnusedSchemaWarnings(name, listing.tools, options)) {
      process.emitWarning(warning, { code: 'GLOVEBOX_UNUSED_SCHEMA' });
    }
  }
  started = true;

  return {
    name,
    get tools() {
      connection.refreshToolsIfDue();
      return listing.tools;
    },
    get instructions() {
      return listing.instructions;
    },
    get connectionError() {
      return connection.lastError;
    },
    get warnings() {
      const { refreshError } = connection;
      const refreshWarnings = refreshError ? [`The tools of '${name}' may be out of date. ${refreshError}`] : [];
      return [
        ...listWarnings(toolset),
        ...listUnknownToolWarnings(name, listing.tools, options),
        ...listUnusedSchemaWarnings(name, listing.tools, options),
        ...refreshWarnings,
      ];
    },
    [TOOLSET]() {
      connection.refreshToolsIfDue();
      return toolset;
    },
    close,
  };
}
