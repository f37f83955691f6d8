// OpenTelemetry spans. They carry names and outcomes only: no script, input, result, message or run id,
// which can be a bearer token. With no SDK registered they cost next to nothing.
import { type Span, SpanStatusCode, trace } from '@opentelemetry/api';
import type { CallRecord, RunResult } from '../result.js';

function inSpan<T>(name: string, work: (span: Span) => Promise<T>): Promise<T> {
  return trace.getTracer('glovebox').startActiveSpan(name, (span) => work(span).finally(() => span.end()));
}

function markFailed(span: Span, type: string): void {
  span.setAttribute('error.type', type).setStatus({ code: SpanStatusCode.ERROR });
}

export function traceRun(operation: 'run' | 'resume', work: () => Promise<RunResult>): Promise<RunResult> {
  return inSpan(`glovebox.${operation}`, async (span) => {
    const result = await work();
    span.setAttributes({ 'glovebox.status': result.status, 'glovebox.calls': result.calls.length });
    if (result.status === 'error')
      markFailed(span.setAttribute('glovebox.error.kind', result.error.kind), result.error.code);
    return result;
  });
}

export function traceCall(record: CallRecord, work: () => Promise<void>): Promise<void> {
  return inSpan(`execute_tool ${record.tool}`, async (span) => {
    await work();
    span.setAttributes({
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': record.tool,
      'gen_ai.tool.call.id': record.id,
      'glovebox.module': record.module,
      'glovebox.outcome': record.outcome,
      'glovebox.effect': record.effect,
      'glovebox.reused': record.reused,
    });
    if (record.error) markFailed(span, record.error.reason);
  });
}
