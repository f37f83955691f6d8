// Encrypts stored text with AES-256-GCM. The place where the text is stored is its associated data, so that nobody can
// move a record to another run or scope, or an entry to another position.
import { once } from '../util/memoize.js';
import { runAsLastSlice, runAsSlice } from '../util/time-slicer.js';
import { CorruptRecordError } from './store.js';

/** node:crypto is loaded on first use, because it is slow to load and most programs do not encrypt. */
const crypto = once(() => process.getBuiltinModule('node:crypto'));

const PREFIX = 'aes-256-gcm:';
const IV_BYTES = 12;
const TAG_BYTES = 16;

export const WRONG_KEY_MESSAGE = 'It is encrypted with a key that this store lacks, or it was altered.';

/** 32 random bytes, or their base64 or hex. Given several keys, the first encrypts, and any of them may decrypt. */
export type EncryptionKey = string | Uint8Array | readonly (string | Uint8Array)[];

/** Where text is stored. Only an entry has a position. */
export interface Place {
  key: string;
  position?: number;
}

export function isEncrypted(stored: string): boolean {
  return stored.startsWith(PREFIX);
}

/** Its methods let the event loop run between their steps, because a value can take tens of megabytes. */
export class Cipher {
  readonly #secrets: [Uint8Array, ...Uint8Array[]];

  constructor(encryptionKey: EncryptionKey | undefined) {
    const [current, ...older] = [encryptionKey].flat();
    // An unset environment variable must not turn encryption off unnoticed.
    if (!current) throw new TypeError('encryptionKey is empty. To store runs unencrypted, leave the option out.');
    this.#secrets = [parseSecret(current), ...older.map(parseSecret)];
  }

  async encrypt(text: string, place: Place): Promise<string> {
    const iv = crypto().randomBytes(IV_BYTES);
    const cipher = crypto().createCipheriv('aes-256-gcm', this.#secrets[0], iv).setAAD(toAssociatedData(place));
    const plain = await runAsSlice(() => Buffer.from(text));
    const encrypted = await runAsSlice(() =>
      Buffer.concat([iv, cipher.update(plain), cipher.final(), cipher.getAuthTag()]),
    );
    return runAsLastSlice(() => PREFIX + encrypted.toString('base64'));
  }

  async decrypt(stored: string, place: Place): Promise<string> {
    // A plain value is refused, or anyone who can write to the store could plant a run.
    if (!isEncrypted(stored)) throw new CorruptRecordError('It is not encrypted, and this store has an encryptionKey.');
    const encrypted = await runAsSlice(() => Buffer.from(stored.slice(PREFIX.length), 'base64'));
    for (const secret of this.#secrets) {
      const plain = await runAsSlice(() => tryDecrypt(secret, place, encrypted));
      if (plain) return runAsLastSlice(() => plain.toString());
    }
    throw new CorruptRecordError(WRONG_KEY_MESSAGE);
  }
}

/** UTF-8 never holds the byte 0xFF, so an entry's associated data cannot equal that of a value at any key. */
function toAssociatedData({ key, position }: Place): Buffer {
  if (position === undefined) return Buffer.from(key);
  return Buffer.concat([Buffer.from(key), Buffer.of(0xff), Buffer.from(String(position))]);
}

function tryDecrypt(secret: Uint8Array, place: Place, encrypted: Buffer): Buffer | undefined {
  try {
    const decipher = crypto().createDecipheriv('aes-256-gcm', secret, encrypted.subarray(0, IV_BYTES), {
      authTagLength: TAG_BYTES,
    });
    decipher.setAAD(toAssociatedData(place)).setAuthTag(encrypted.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(encrypted.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()]);
  } catch {
    return undefined;
  }
}

function parseSecret(secret: string | Uint8Array | undefined): Uint8Array {
  const bytes =
    typeof secret === 'string' ? Buffer.from(secret, /^[\da-f]{64}$/i.test(secret) ? 'hex' : 'base64') : secret;
  if (bytes instanceof Uint8Array && bytes.length === 32) return bytes;
  throw new TypeError(
    'encryptionKey must be 32 random bytes, or their base64 or hex. Make one with: openssl rand -base64 32',
  );
}
