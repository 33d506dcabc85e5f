import { expect, test } from 'vitest'
import { call, on, project } from '../support/cli.js'
import { modelServer } from '../support/model-server.js'

test('with PAWL_OTEL, a turn reaches the collector as one trace, without its words', async () => {
  const collector = await modelServer(() => ({ status: 200, body: {} }))
  const write = { ...call('write', { path: 'a', content: 'private words' }), usage: { input: 70, output: 7 } }
  const server = await modelServer((body) => (body.messages.at(-1).role === 'user' ? write : 'private words'))
  const { pawl } = project({}, { PAWL_OTEL: `${collector.url}/traces` })
  const run = () => pawl('run', 'private words', on(server), '--sandbox', 'virtual')
  await run()
  const spans = collector.requests.flatMap(({ resourceSpans }) => resourceSpans[0].scopeSpans[0].spans)
  const root = spans.pop()
  const chat = 'chat openai-compatible/scripted'
  expect(spans).toMatchObject(
    [chat, 'execute_tool write', chat].map((name) => ({ name, traceId: root.traceId, parentSpanId: root.spanId })),
  )
  expect(spans[0].attributes).toContainEqual({ key: 'gen_ai.usage.input_tokens', value: { intValue: 70 } })
  expect(JSON.stringify(collector.requests)).not.toContain('private')
  await collector.close()
  expect((await run()).code).toBe(0)
})
