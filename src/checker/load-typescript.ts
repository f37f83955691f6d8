// Loads TypeScript with V8's code cache, which saves compiling 9 MB of JavaScript at each start.
// Node's own compile cache would need this process to have write access. Here it only reads, and the host writes.
import { isAscii } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';

/** A cache file starts with a checksum of TypeScript's source and of V8's data, because V8 verifies neither. */
const CHECKSUM_BYTES = 4;

export interface LoadedTypeScript {
  ts: typeof import('typescript');
  /** Returns the content for a new cache file, with the code that has run so far, unless the old file was usable. */
  buildCodeCache(): Buffer | undefined;
}

export function loadTypeScript(path: string, cachePath: string | undefined): LoadedTypeScript {
  const source = readFileSync(path);
  const sourceChecksum = crc32(source);
  const cachedData = cachePath === undefined ? undefined : readCodeCache(cachePath, sourceChecksum);
  // Latin-1 is much faster to decode, and gives the same text for ASCII.
  const text = source.toString(isAscii(source) ? 'latin1' : 'utf8');
  // Without `require`, TypeScript runs as it does in a browser, and loads none of Node's modules.
  const script = new Script(`(function (module) {${text}\n})`, {
    filename: path,
    ...(cachedData && { cachedData }),
  });
  const loaded = { exports: {} };
  script.runInThisContext()(loaded);

  // V8 rejects data from another version of itself, or from other flags.
  const wasCacheUsed = cachedData !== undefined && !script.cachedDataRejected;
  return {
    ts: loaded.exports as LoadedTypeScript['ts'],
    buildCodeCache: () => (wasCacheUsed ? undefined : addChecksum(script.createCachedData(), sourceChecksum)),
  };
}

function addChecksum(data: Buffer, sourceChecksum: number): Buffer {
  const file = Buffer.concat([Buffer.alloc(CHECKSUM_BYTES), data]);
  file.writeUInt32LE(crc32(data, sourceChecksum));
  return file;
}

/** Returns `undefined` if the file is unreadable, damaged, or made for another version of TypeScript. */
function readCodeCache(path: string, sourceChecksum: number): Buffer | undefined {
  try {
    const file = readFileSync(path);
    const data = file.subarray(CHECKSUM_BYTES);
    return file.readUInt32LE() === crc32(data, sourceChecksum) ? data : undefined;
  } catch {
    return undefined;
  }
}
