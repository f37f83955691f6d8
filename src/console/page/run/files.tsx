// A run's files. None is ever opened as a document: a bitmap is shown as an image, text is shown as text, and any file
// can be saved.
import { useMemo, useState } from 'preact/hooks';
import type { FileView, RunView } from '../../api-types.js';
import { type ApiError, get } from '../api.js';
import { ScrollingCode } from '../components/code.js';
import { escapeInvisible, Text } from '../components/text.js';
import { Paged, Section } from '../components/widgets.js';
import { formatBytes } from '../format.js';

const FILES_PER_PAGE = 10;
const BITMAP = /^image\/(png|jpeg|gif|webp|avif)$/;
const TEXT = /^text\/|^application\/(json|xml|yaml)\b|\+(json|xml)\b/;

function decodeBase64(data: string): Uint8Array<ArrayBuffer> {
  const binary = atob(data);
  return new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
}

function save(name: string, data: string): void {
  // A blob's URL has the page's origin. With this type, a browser saves it and never displays it.
  const href = URL.createObjectURL(new Blob([decodeBase64(data)], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: escapeInvisible(name) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function Files({ run }: { run: RunView }) {
  return (
    <Section title="Files" count={run.files.length}>
      <Paged items={run.files} size={FILES_PER_PAGE}>
        {(page, start) =>
          page.map((file, index) => <File key={start + index} run={run} file={file} index={start + index} />)
        }
      </Paged>
    </Section>
  );
}

function File({ run: { runId, scope }, file, index }: { run: RunView; file: FileView; index: number }) {
  const { name, mimeType = '', callId, uri, bytes } = file;
  const [data, setData] = useState(file.data);
  const [problem, setProblem] = useState<string>();
  const [isLoading, setLoading] = useState(false);

  async function load(): Promise<string | undefined> {
    setLoading(true);
    setProblem(undefined);
    const loaded = await get<FileView>('file', { id: runId, scope, index }).catch(({ message }: ApiError) =>
      setProblem(message),
    );
    setLoading(false);
    setData(loaded?.data);
    return loaded?.data;
  }

  async function download(): Promise<void> {
    const content = data ?? (await load());
    if (content !== undefined) save(name, content);
  }

  const size = bytes === undefined ? `a link to ${uri ?? 'nothing'}` : formatBytes(bytes);
  const facts = [mimeType, size, callId ? `from call ${callId}` : 'from the script'];
  return (
    <div class="row file">
      <div class="spread">
        <p>
          <strong>
            <Text>{name}</Text>
          </strong>{' '}
          <span class="muted">
            <Text>{facts.filter(Boolean).join(' · ')}</Text>
          </span>
        </p>
        {bytes !== undefined && (
          <div class="actions">
            {data === undefined && (BITMAP.test(mimeType) || TEXT.test(mimeType)) && (
              <button type="button" disabled={isLoading} onClick={load}>
                Show
              </button>
            )}
            <button type="button" disabled={isLoading} onClick={download}>
              Download
            </button>
          </div>
        )}
      </div>
      {problem && (
        <p class="notice bad" role="alert">
          <Text>{problem}</Text>
        </p>
      )}
      {data && BITMAP.test(mimeType) && <img src={`data:${mimeType};base64,${data}`} alt={escapeInvisible(name)} />}
      {data && TEXT.test(mimeType) && <TextPreview data={data} />}
    </div>
  );
}

function TextPreview({ data }: { data: string }) {
  const text = useMemo(() => new TextDecoder().decode(decodeBase64(data)), [data]);
  return <ScrollingCode text={text} label="File content" plain />;
}
