import { askForWrites, createExecutor } from 'glovebox';
import { moduleFromOpenApi } from 'glovebox/openapi';
import { expect, test } from 'vitest';
import { approveAll, valueIn } from '../support/scripts.js';
import { hasGitea, startGitea } from './gitea.js';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

const SCRIPT = `
  const git = modules['acme/git'];
  const made = await git.createCurrentUserRepo({ body: { name: 'notes', auto_init: true } });
  const where = { owner: made.owner.login, repo: made.name };

  for (let n = 1; n <= 7; n++) await git.issueCreateIssue({ ...where, body: { title: 'Issue ' + n } });
  const attachment = { filename: 'dot.png', base64: '${PNG}' };
  const uploaded = await git.issueCreateIssueAttachment({ ...where, index: 1, body: { attachment } });
  await git.repoCreateFile({ ...where, filepath: 'img/dot.png', body: { content: attachment.base64 } });
  const file = await git.repoGetRawFile({ ...where, filepath: 'img/dot.png' });

  const pages = [];
  let input = { ...where, limit: 3, withResponse: true };
  while (input) {
    const page = await git.issueListIssues(input);
    pages.push(page.body.map((issue) => issue.number));
    input = page.next;
  }
  const missing = await git.issueGetIssue({ ...where, index: 99 }).catch((error) => [error.metadata.status, error.effect]);
  return { pages, file, missing, url: uploaded.browser_download_url };`;

test.skipIf(!hasGitea)(
  'one script works a real Gitea from its own document, with approvals',
  { timeout: 240_000 },
  async () => {
    const { origin, login } = await startGitea();
    const git = await moduleFromOpenApi('acme/git', {
      url: `${origin}/swagger.v1.json`,
      baseUrl: origin,
      trusted: true,
    });
    expect(git.warnings).toEqual([]);
    const secrets = { 'acme/git': { BasicAuth: login } };
    const executor = createExecutor({ modules: [git], secrets, policy: askForWrites, limits: { timeoutMs: 120_000 } });

    const asked = [];
    let result = await executor.run(SCRIPT);
    while (result.status === 'paused') {
      asked.push(...result.approvals.map(({ tool }) => tool));
      result = await executor.resume(result.runId, approveAll(result));
    }

    const { pages, file, missing, url } = valueIn(result);
    expect(asked).toEqual([
      'createCurrentUserRepo',
      ...Array(7).fill('issueCreateIssue'),
      'issueCreateIssueAttachment',
      'repoCreateFile',
    ]);
    expect(pages.map((page) => page.length)).toEqual([3, 3, 1]);
    expect(pages.flat().sort()).toEqual([1, 2, 3, 4, 5, 6, 7]);
    expect(missing).toEqual([404, 'none']);
    expect(Buffer.from(await (await fetch(url)).arrayBuffer()).toString('base64')).toBe(PNG);
    expect([file, result.attachments]).toMatchObject([{ mimeType: 'image/png' }, [{ type: 'image', data: PNG }]]);

    // The script uses three optional fields of the new repository without testing them.
    const otherCodes = result.warnings.map(({ code }) => code).filter((code) => code !== 'invalid_output');
    expect(otherCodes).toEqual(Array(3).fill('unchecked_null'));

    // Gitea sends nulls that its document does not declare.
    const warnedTools = result.warnings
      .filter(({ code }) => code === 'invalid_output')
      .map(({ message }) => /\['(\w+)'\] breaks/.exec(message)?.[1]);
    expect(warnedTools).toContain('issueCreateIssue');
    expect(warnedTools).toEqual([...new Set(warnedTools)]);
  },
);
