import { chmodSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { GrantFile } from '../../../src/cli/oauth/grant-file.js';
import { createTemporaryFolder } from '../../mcp/support.js';
import { stubEnv } from '../config-support.js';

const FIXTURE = readFileSync(join(import.meta.dirname, 'fixtures/grant-1.json'), 'utf8');
/** The name is part of the format: with another, users would have to log in again. */
const FILE_NAME = '1fe9f4f57c73f9123f27b103ad0df33e.json';
const SERVER_URL = 'https://crm.example/mcp';

function store(content) {
  const folder = createTemporaryFolder();
  stubEnv({ GLOVEBOX_OAUTH_DIR: folder });
  writeFileSync(join(folder, FILE_NAME), content, { mode: 0o600 });
  return { folder, file: new GrantFile('crm', SERVER_URL) };
}

describe('the token file', () => {
  it('opens in format 1, and is written as it was read', async () => {
    const { file, folder } = store(FIXTURE);
    const grant = await file.read();
    expect(grant).toMatchObject({ accessToken: 'the-access-token', refreshToken: 'the-refresh-token' });
    await file.withLock(() => file.write(grant));
    expect(JSON.parse(readFileSync(file.path, 'utf8'))).toEqual(JSON.parse(FIXTURE));
    expect(readdirSync(folder)).toEqual([FILE_NAME]);
  });

  it('opens after an editor has added a byte order mark and CRLF', async () => {
    expect(await store(`\ufeff${FIXTURE.replaceAll('\n', '\r\n')}`).file.read()).toMatchObject({ scope: 'read' });
  });

  it('is not found for another name or URL', async () => {
    store(FIXTURE);
    expect(await new GrantFile('crm2', SERVER_URL).read()).toBeUndefined();
    for (const url of ['https://other.example/mcp', 'http://crm.example/mcp', `${SERVER_URL}/2`, `${SERVER_URL}?a`]) {
      expect(await new GrantFile('crm', url).read()).toBeUndefined();
    }
  });

  it.each([
    ['is damaged.', FIXTURE.replace('"the-access-token"', 'the-access-token')],
    ['is damaged.', ''],
    ['is damaged.', '{"format":1}'],
    ['was written by a newer release of Glovebox.', '{"format":2}'],
    ['holds the tokens of another server.', FIXTURE.replace('crm.example', 'other.example')],
  ])('is refused if it %s', async (problem, content) => {
    const { file } = store(content);
    await expect(file.read()).rejects.toMatchObject({ message: `${file.path} ${problem}` });
  });

  it('is refused if others can read it', async () => {
    const { file } = store(FIXTURE);
    chmodSync(file.path, 0o640);
    await expect(file.read()).rejects.toThrow('Restrict it with chmod 600');
  });

  it('is locked by one holder at a time, even after a crash has left a lock', async () => {
    const { file } = store(FIXTURE);
    writeFileSync(`${file.path}.0.lock`, '');
    utimesSync(`${file.path}.0.lock`, 0, 0);
    let holders = 0;
    const hold = async () => {
      const count = ++holders;
      await sleep(5);
      holders--;
      return count;
    };
    expect(await Promise.all([1, 2, 3, 4].map(() => file.withLock(hold)))).toEqual([1, 1, 1, 1]);
  });
});
