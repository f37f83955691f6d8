// Trusted (host). Provides the `node:fs` functions that the host needs, without an `import` of that module.
// An `import` would also load its promise and stream APIs, which would take a tenth of the time to import Glovebox.
export const { accessSync, closeSync, existsSync, openSync, readdirSync, readFileSync } =
  process.getBuiltinModule('node:fs');
