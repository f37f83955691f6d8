// Wraps a store so that its values, headers and entries are encrypted. Keys and index fields stay plain.
import { checkOptions, is, type OptionChecks } from '../util/check-options.js';
import { Cipher, type EncryptionKey, isEncrypted, WRONG_KEY_MESSAGE } from './cipher.js';
import { CorruptRecordError, type LogItem, type RunLog, type Store } from './store.js';

export interface EncryptStoreOptions {
  /** 32 random bytes, or their base64 or hex. Given several keys, the first encrypts, and any of them may decrypt. */
  encryptionKey: EncryptionKey;
}

const ENCRYPT_STORE_OPTIONS: OptionChecks<EncryptStoreOptions> = { encryptionKey: is.anything };

/** Returns a store that encrypts what it puts in `store`, and refuses whatever it finds there unencrypted. */
export function encryptStore(store: Store, options: EncryptStoreOptions): Store {
  if (typeof store?.get !== 'function' || typeof store.compareAndSet !== 'function') {
    throw new TypeError('encryptStore takes a store, with the methods get and compareAndSet.');
  }
  checkOptions('The options argument of encryptStore', options, ENCRYPT_STORE_OPTIONS);
  const cipher = new Cipher(options.encryptionKey);

  async function get(key: string) {
    const stored = await readEncrypted(() => store.get(key));
    return stored && { value: await cipher.decrypt(stored.value, { key }), version: stored.version };
  }

  return {
    get,
    async compareAndSet(key, value, setOptions) {
      return store.compareAndSet(key, await cipher.encrypt(value, { key }), setOptions);
    },
    ...(store.log && { log: encryptLog(store.log, cipher, get) }),
    ...(store.writeAhead !== undefined && { writeAhead: store.writeAhead }),
  };
}

function encryptLog(log: RunLog, cipher: Cipher, get: Store['get']): RunLog {
  async function decryptHeader({ key, header }: LogItem): Promise<string> {
    try {
      // A built-in store with no key of its own lists an encrypted header as empty, so that header is fetched.
      return header ? await cipher.decrypt(header, { key }) : ((await get(key))?.value ?? '');
    } catch (error) {
      if (error instanceof Error && error.name === 'CorruptRecordError') return '';
      throw error;
    }
  }

  return {
    async append(key, header, options) {
      const entry = await cipher.encrypt(options.entry, { key, position: options.position });
      return log.append(key, await cipher.encrypt(header, { key }), { ...options, entry });
    },

    async read(key) {
      const stored = await readEncrypted(() => log.read(key));
      if (!stored) return undefined;
      const value = await cipher.decrypt(stored.value, { key });
      const entries: string[] = [];
      for (const [position, entry] of stored.entries.entries()) {
        entries.push(await cipher.decrypt(entry, { key, position }));
      }
      return { value, version: stored.version, entries };
    },

    async list(query) {
      const items = await log.list(query);
      return Promise.all(items.map(async (item) => ({ ...item, header: await decryptHeader(item) })));
    },

    remove: (key, version) => log.remove(key, version),
  };
}

/** A built-in store with no key throws this at an encrypted value. An `encryptStore` around it decrypts `stored`. */
class MissingKeyError extends CorruptRecordError {
  readonly #stored: unknown;

  constructor(stored: unknown) {
    super(WRONG_KEY_MESSAGE);
    this.#stored = stored;
  }

  get stored(): unknown {
    return this.#stored;
  }
}

async function readEncrypted<T>(read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    // The name is compared because the store may come from another copy of the package.
    if (error instanceof Error && error.name === 'CorruptRecordError' && 'stored' in error) return error.stored as T;
    throw error;
  }
}

/**
 * Applies the `encryptionKey` option of a built-in store. Without that option, the store reports an encrypted value as
 * such, because the usual cause is one replica that was started without the key.
 */
export function applyEncryptionOption(store: Store & { log: RunLog }, options: Partial<EncryptStoreOptions>): Store {
  if ('encryptionKey' in options) return encryptStore(store, { encryptionKey: options.encryptionKey ?? [] });
  const { get, log } = store;
  return {
    ...store,
    get: async (key) => refuseEncrypted(await get(key)),
    log: {
      ...log,
      read: async (key) => refuseEncrypted(await log.read(key)),
      list: async (query) =>
        (await log.list(query)).map((item) => (isEncrypted(item.header) ? { ...item, header: '' } : item)),
    },
  };
}

function refuseEncrypted<T extends { value: string } | undefined>(stored: T): T {
  if (stored && isEncrypted(stored.value)) throw new MissingKeyError(stored);
  return stored;
}
