import type { Flags } from '../program.js';
import { print } from '../terminal.js';
import { openExecutor, requireConfig } from '../workspace.js';

export async function types(flags: Flags): Promise<void> {
  requireConfig(flags);
  const executor = await openExecutor(flags);
  if (executor) print(executor.declarations());
}

export async function search(query: string, flags: Flags): Promise<void> {
  requireConfig(flags);
  const executor = await openExecutor(flags);
  if (executor) print(executor.search(query));
}
