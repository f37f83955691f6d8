// The globals of a script that TypeScript's ECMAScript libraries do not declare, `modules` and `state` apart.
// The check reads the names of globals and of their members, and which primitive a function returns.

declare var ToolError: ErrorConstructor;
declare var DOMException: { new (message?: string, name?: string): unknown; [constant: string]: unknown };
declare var URL: {
  new (url: unknown, base?: unknown): unknown;
  canParse(url: unknown, base?: unknown): boolean;
  parse(url: unknown, base?: unknown): unknown;
};
declare var URLSearchParams: new (init?: unknown) => unknown;
declare var TextEncoder: new () => unknown;
declare var TextDecoder: new (label?: string, options?: unknown) => unknown;
declare var Iterator: { new (): unknown; from(source: unknown): unknown };
declare var crypto: { randomUUID(): string };
declare var csv: {
  parse(text: unknown, options?: unknown): unknown;
  stringify(rows: unknown, options?: unknown): string;
};
declare var console: Record<
  | ('log' | 'info' | 'warn' | 'error' | 'debug' | 'trace' | 'dir' | 'table' | 'assert' | 'count')
  | ('group' | 'groupCollapsed' | 'groupEnd' | 'time' | 'timeLog' | 'timeEnd'),
  (...values: unknown[]) => void
>;

declare function setTimeout(callback: unknown, delayMs?: number, ...values: unknown[]): number;
declare function clearTimeout(timer: unknown): void;
declare function queueMicrotask(callback: unknown): void;
declare function atob(base64: string): string;
declare function btoa(binary: string): string;
declare function structuredClone(value: unknown): unknown;
declare function attach(file: unknown): void;
declare function toList(result: unknown): unknown;

interface ErrorConstructor {
  captureStackTrace(target: unknown, above?: unknown): void;
  stackTraceLimit: number;
}

interface Date {
  getYear(): number;
  setYear(year: number): number;
  toGMTString(): string;
}

interface SymbolConstructor {
  readonly dispose: symbol;
  readonly asyncDispose: symbol;
}
