// Trusted (host). Stores V8's compiled code for TypeScript, with which later compiler processes start faster.
// The file is code that a compiler runs, so it is kept in the `node_modules` that holds TypeScript, and nowhere else.
// Compilers may only read it. The cache is optional, so no failure here is an error.
import { basename, dirname, join } from 'node:path';

const fs = process.getBuiltinModule('node:fs');

export class CodeCache {
  readonly #modulesFolder: string;
  readonly #path: string;

  /** `typescript` is the path of node_modules/typescript/lib/typescript.js. */
  constructor(typescript: string) {
    this.#modulesFolder = join(typescript, '../../..');
    this.#path = join(this.#modulesFolder, '.cache/glovebox', `typescript-${process.version}-${process.arch}.bin`);
  }

  /** Returns the path of the file, if it exists. The compiler checks its content. */
  findFile(): string | undefined {
    return this.#isInNodeModules() && fs.existsSync(this.#path) ? this.#path : undefined;
  }

  /** Creates the folder, and returns whether a file can be saved in it. */
  prepareFolder(): boolean {
    if (!this.#isInNodeModules()) return false;
    try {
      fs.mkdirSync(dirname(this.#path), { recursive: true, mode: 0o755 });
      fs.accessSync(dirname(this.#path), fs.constants.W_OK);
      return true;
    } catch {
      return false;
    }
  }

  /** Replaces the file in one step. The write is synchronous, so that a short-lived host does not exit halfway. */
  save(content: Buffer): void {
    const temporary = `${this.#path}.${crypto.randomUUID()}`;
    try {
      try {
        fs.writeFileSync(temporary, content, { mode: 0o644 });
        fs.renameSync(temporary, this.#path);
      } finally {
        fs.rmSync(temporary, { force: true });
      }
    } catch {
      // The next compiler starts without the cache, and offers it again.
    }
  }

  #isInNodeModules(): boolean {
    return basename(this.#modulesFolder) === 'node_modules';
  }
}
