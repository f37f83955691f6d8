// Module hooks that let a config file, and what it imports, be TypeScript on any Node. Nothing is written to disk.
import type { LoadHook, ResolveHook } from 'node:module';
import { fileURLToPath } from 'node:url';
import { transform } from 'esbuild';
import { readText } from '../files.js';

const isTypeScript = (url = '') => url.startsWith('file:') && /\.m?ts$/.test(new URL(url).pathname);

export const resolve: ResolveHook = async (specifier, context, next) => {
  const attempts = [{ specifier, parentURL: context.parentURL }];
  if (isTypeScript(context.parentURL) && specifier.startsWith('.')) {
    const spellings = [specifier.replace(/\.(m?)js$/, '.$1ts'), `${specifier}.ts`, `${specifier}/index.ts`];
    attempts.push(...spellings.map((specifier) => ({ specifier, parentURL: context.parentURL })));
  }
  // A config that lies outside any project gets the command's own copies.
  if (/^(glovebox|zod)(\/|$)/.test(specifier)) attempts.push({ specifier, parentURL: import.meta.url });

  const errors: unknown[] = [];
  for (const { specifier, parentURL } of attempts) {
    try {
      return await next(specifier, { ...context, parentURL });
    } catch (error) {
      errors.push(error);
    }
  }
  throw errors[0];
};

export const load: LoadHook = async (url, context, next) => {
  if (!isTypeScript(url)) return next(url, context);
  const sourcefile = fileURLToPath(url);
  const settings = { loader: 'ts', target: `node${process.versions.node}`, sourcemap: 'inline', sourcefile } as const;
  const { code } = await transform(await readText(sourcefile), settings);
  return { format: 'module', source: code, shortCircuit: true };
};
