// Fills a store with runs much faster than running them would.
import { createHash } from 'node:crypto';

const sha256 = (text, encoding) => createHash('sha256').update(text).digest(encoding);

/** Stores `count` copies of the newest run of `source`, as 100 users', each a millisecond later than the one before. */
export async function copyNewestRun(source, target, count, changes = {}) {
  const [{ key, status, createdAt }] = await source.log.list({ limit: 1 });
  const { value, entries } = await source.log.read(key);
  const header = JSON.parse(value.split('\n')[1]);
  for (let number = 1; number <= count; number++) {
    const index = { scope: `user-${number % 100}`, status, createdAt: createdAt + number };
    const runId = `${header.runId}-${number}`;
    const json = JSON.stringify({ ...header, runId, saveId: runId, createdAt: index.createdAt, ...changes });
    const copy = `glovebox 2 ${sha256(json, 'hex').slice(0, 16)}\n${json}`;
    const copyKey = sha256(JSON.stringify([index.scope, runId]), 'base64url');
    for (const [position, entry] of entries.entries()) {
      await target.log.append(copyKey, copy, { version: position, position, entry, index, ttlMs: 600_000 });
    }
  }
}
