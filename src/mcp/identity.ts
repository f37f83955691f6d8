import { createRequire } from 'node:module';

const { version } = createRequire(import.meta.url)('../../../package.json') as { version: string };

/** How Glovebox names itself to the other side. */
export const IDENTITY = { name: 'glovebox', version };

/** In a failed result's `_meta`: the call's effect, which `isError` alone would put down as none. */
export const EFFECT_KEY = 'glovebox/effect';
