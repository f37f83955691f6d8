// Detects that a server may have shown the model text from the web or from a tool of its own. Chat Completions has no
// standard way to report that, so a request that merely offers such a tool counts.
import { isRecord } from '../../../sandbox/json.js';
import type { ChatAgentOptions } from '../../adapters/openai/chat/types.js';

/** The fields of a request with which servers turn on their tools, or give the model documents. */
const REQUEST_FIELDS = [
  'tools',
  'web_search_options',
  'plugins',
  'search_parameters',
  'enable_search',
  'data_sources',
  'documents',
];

/** The fields of a completion or of its message in which servers list what they looked up. */
const RESPONSE_FIELDS = ['annotations', 'citations', 'search_results', 'executed_tools'];

function hasAnyField(value: unknown, names: readonly string[]): boolean {
  const isSet = (field: unknown) => (Array.isArray(field) ? field.length > 0 : Boolean(field));
  return isRecord(value) && names.some((name) => isSet(value[name]));
}

/** OpenRouter searches the web for a model whose name has the variant `:online`. */
export const offersHostedTools = ({ model, request }: ChatAgentOptions) =>
  model.includes(':online') || hasAnyField(request, REQUEST_FIELDS);

/** Whether a completion, a chunk of one or its message shows that the server looked something up. */
export const citesSources = (value: unknown) => hasAnyField(value, RESPONSE_FIELDS);
