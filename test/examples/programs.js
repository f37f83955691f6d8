import { join } from 'node:path';

export const example = (name) => join(import.meta.dirname, '../../examples', name);

/** A developer's own key must not turn a test into a paid request. */
export const env = { ...process.env, OPENAI_API_KEY: '', OPENAI_MODEL: '' };
