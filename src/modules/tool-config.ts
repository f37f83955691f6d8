// Catches misspelt fields in a tool's configuration. Unknown fields are allowed, because a configuration may hold some
// that only MCP uses. A field that resembles a known one is refused: with a misspelt `outputSchema`, results would be
// neither validated nor stripped of undeclared fields.
import { is } from '../util/check-options.js';
import { findClosest } from '../util/suggest.js';

const KNOWN_FIELDS = ['title', 'description', 'inputSchema', 'outputSchema', 'annotations'];

export function checkToolConfig(label: string, config: { timeoutMs?: unknown }): void {
  is.wholeNumber()(config.timeoutMs, `The timeoutMs of ${label}`);
  for (const key of Object.keys(config)) {
    if (key.endsWith('Hint')) throw new TypeError(`In ${label}, '${key}' goes under 'annotations'.`);
    if (KNOWN_FIELDS.includes(key)) continue;
    const intended = key === 'parameters' ? 'inputSchema' : findClosest(key, KNOWN_FIELDS);
    if (intended && !(intended in config)) throw new TypeError(`${label} has no '${key}'. Did you mean '${intended}'?`);
    // This is only a warning, because programs from before `timeoutMs` may have a `timeout` field of their own.
    if (!('timeoutMs' in config) && findClosest(key, ['timeoutMs'])) {
      const message = `${label} has no '${key}', so it has no time limit of its own. Did you mean 'timeoutMs'?`;
      process.emitWarning(message, { code: 'GLOVEBOX_UNKNOWN_OPTION' });
    }
  }
}
