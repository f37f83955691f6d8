// Removes tokens from a server's responses as they arrive. A server may repeat a request's headers in a result, an
// error or a progress report, and masking them here keeps them out of all of those.
import { mask } from './errors.js';

/** A shorter token could match a part of the protocol. It is still masked in errors, as every header is. */
const MIN_TOKEN_CHARS = 16;

/** `listTokens` is called for each part of the body, because a stream can outlive the token that opened it. */
export function maskResponse(response: Response, listTokens: () => readonly string[]): Response {
  if (!response.body) return response;
  const maskText = (text: string) =>
    mask(
      text,
      listTokens().filter(({ length }) => length >= MIN_TOKEN_CHARS),
    );
  // A token can be split between two chunks, but not between two lines. Every event of a stream ends with a line break.
  let partialLine = '';
  const maskLines = new TransformStream<string, string>({
    transform(chunk, output) {
      const end = Math.max(chunk.lastIndexOf('\n'), chunk.lastIndexOf('\r')) + 1;
      if (end > 0) output.enqueue(maskText(partialLine + chunk.slice(0, end)));
      partialLine = end > 0 ? chunk.slice(end) : partialLine + chunk;
    },
    flush: (output) => output.enqueue(maskText(partialLine)),
  });
  const body = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(maskLines);
  return new Response(body.pipeThrough(new TextEncoderStream()), response);
}
