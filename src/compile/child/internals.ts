// Every use of TypeScript that its public API does not cover. package.json pins the version that has these.
import type * as TS from 'typescript';

export function parseErrorsOf(file: TS.SourceFile): readonly TS.DiagnosticWithLocation[] {
  return (file as TS.SourceFile & { parseDiagnostics: TS.DiagnosticWithLocation[] }).parseDiagnostics;
}
