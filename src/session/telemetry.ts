import { type Attributes, ROOT_CONTEXT, SpanStatusCode, type Tracer, trace } from '@opentelemetry/api'
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http'
import { resourceFromAttributes } from '@opentelemetry/resources'
import { BatchSpanProcessor, TracerProvider } from '@opentelemetry/sdk-trace'
import type { SessionEvent } from './events.js'
import type { Session } from './session.js'
import { lastTurn } from './turns.js'

const EXPORT_MS = 3000

export interface Telemetry {
  watch(session: Session): void
  close(): Promise<void>
}

/** A trace for a finished turn, named as OpenTelemetry's GenAI conventions have it. It holds no prompt, argument or result. */
function record(tracer: Tracer, { header, events, snapshot }: Session): void {
  const turn = lastTurn(events)
  const [start, end] = [turn[0], turn.at(-1)]
  if (start?.type !== 'turn/start' || end?.type !== 'turn/end') return
  const root = tracer.startSpan('invoke_agent', {
    startTime: start.time,
    attributes: {
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.conversation.id': header.id,
      'pawl.session.kind': header.kind,
      'pawl.harness.hash': start.data.harness.hash,
      'pawl.status': end.data.status,
    },
  })
  if (end.data.status === 'error') root.setStatus({ code: SpanStatusCode.ERROR })
  const began = new Map<string, number>()

  function span(operation: string, subject: string, key: string, { time }: SessionEvent, more: Attributes): void {
    const options = { startTime: began.get(key) ?? time, attributes: { 'gen_ai.operation.name': operation, ...more } }
    tracer.startSpan(`${operation} ${subject}`, options, trace.setSpan(ROOT_CONTEXT, root)).end(time)
  }

  const model = snapshot?.model.id ?? ''
  for (const event of turn) {
    const message = event.surface?.messages[0]
    if (event.type === 'request') began.set('', event.time)
    if (event.type === 'tool/start') began.set(event.data.callId, event.time)
    if (event.type === 'response') {
      const { input, cached, output } = event.data.usage
      span('chat', model, '', event, {
        'gen_ai.request.model': model,
        'gen_ai.usage.input_tokens': input,
        'gen_ai.usage.cache_read.input_tokens': cached,
        'gen_ai.usage.output_tokens': output,
      })
    }
    if (event.type === 'tool/result' && message?.role === 'tool') {
      const failure = message.isError ? { 'error.type': 'tool_error' } : {}
      span('execute_tool', message.name, message.callId, event, { 'gen_ai.tool.name': message.name, ...failure })
    }
  }
  root.end(end.time)
}

export function telemetryTo(url: string): Telemetry {
  const exporter = new OTLPTraceExporter({ url, timeoutMillis: EXPORT_MS })
  const provider = new TracerProvider({
    resource: resourceFromAttributes({ 'service.name': 'pawl' }),
    spanProcessors: [new BatchSpanProcessor({ exporter })],
  })
  const tracer = provider.getTracer('pawl')
  return {
    watch: (session) => void session.subscribe(({ type }) => type === 'turn/end' && record(tracer, session)),
    // A collector that is down must not fail the work.
    close: () => provider.shutdown().catch(() => {}),
  }
}
