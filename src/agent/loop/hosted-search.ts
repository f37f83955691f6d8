// Detects that a server may have shown the model text from the web or from documents, without a call in its response.
// There is no standard way to report that, so a request that merely turns it on counts. Routers offer it on every API.
import { isRecord } from '../../../sandbox/json.js';

/** The fields of a request with which servers turn on a search, or give the model documents. */
const REQUEST_FIELDS = [
  'web_search_options', // OpenAI
  'plugins', // OpenRouter
  'search_parameters', // xAI
  'enable_search', // Alibaba Cloud
  'data_sources', // Azure OpenAI
  'compound_custom', // Groq
  'documents', // Groq
];

/** The fields of a completion, a message or a text in which servers list what they looked up. */
const RESPONSE_FIELDS = [
  'annotations', // OpenAI and OpenRouter
  'citations', // Anthropic and Perplexity
  'search_results', // Perplexity
  'executed_tools', // Groq
  'vertex_ai_grounding_metadata', // Gemini through LiteLLM
];

function hasAnyField(value: unknown, names: readonly string[]): boolean {
  const isSet = (field: unknown) => (Array.isArray(field) ? field.length > 0 : Boolean(field));
  return isRecord(value) && names.some((name) => isSet(value[name]));
}

/** OpenRouter searches the web for a model whose name has the variant `:online`. */
export const requestsSearch = ({ model, request }: { model: string; request?: unknown }) =>
  model.includes(':online') || hasAnyField(request, REQUEST_FIELDS);

/** Whether a response, or a part of one, shows that the server looked something up. */
export const citesSources = (value: unknown) => hasAnyField(value, RESPONSE_FIELDS);
