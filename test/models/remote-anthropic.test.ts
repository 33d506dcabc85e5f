import { expect, test } from 'vitest'
import { calling, replayed, result, served, user } from './remote-support.js'

const text = [
  { type: 'text', text: '' },
  { type: 'text_delta', text: 'Hi' },
]
const toolUse = (json) => [
  { type: 'tool_use', id: 'a', name: 'read', input: {} },
  { type: 'input_json_delta', partial_json: json },
]

/** A Messages API stream. Each block is its opening, then its deltas. */
function message(blocks, stop = 'end_turn') {
  const usage = { input_tokens: 100, cache_read_input_tokens: 700, cache_creation_input_tokens: 200 }
  const chunks = [
    { type: 'message_start', message: { id: 'msg', model: 'm', role: 'assistant', usage } },
    ...blocks.flatMap(([opening, ...deltas], index) => [
      { type: 'content_block_start', index, content_block: opening },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason: stop }, usage: { output_tokens: 50 } },
    { type: 'message_stop' },
  ]
  return { chunks }
}

const anthropic = (script, options) => served(script, { provider: 'anthropic', ...options })

test('a reply is priced with cache reads and writes', async () => {
  const { ask, server } = await anthropic(message([text]), { price: { input: 4, output: 20, cached: 1 } })
  const cost = (100 * 4 + 200 * 5 + 700 * 1 + 50 * 20) / 1e6
  expect(await ask()).toMatchObject({ content: 'Hi', usage: { input: 1000, cached: 700, output: 50, cost } })
  expect(server.paths).toEqual(['/v1/messages'])
  expect(server.headers[0]['x-api-key']).toBe('secret-anthropic')
  expect(Object.keys(server.requests[0]).sort()).toEqual(['max_tokens', 'messages', 'model', 'stream'])
})

test('signed and redacted thinking go back unchanged, before the call', async () => {
  const thinking = [
    { type: 'thinking', thinking: '' },
    { type: 'thinking_delta', thinking: 'Let ' },
    { type: 'thinking_delta', thinking: 'me' },
    { type: 'signature_delta', signature: 'sig' },
  ]
  const redacted = { type: 'redacted_thinking', data: 'sealed' }
  const { ask, server } = await anthropic(message([thinking, [redacted], toolUse('{"n":1}')], 'tool_use'))
  await ask({ messages: [user, replayed(await ask()), { ...result, isError: true }] })
  const [, assistant, results] = server.requests[1].messages
  expect(assistant.content).toEqual([
    { type: 'thinking', thinking: 'Let me', signature: 'sig' },
    redacted,
    { type: 'tool_use', id: 'a', name: 'read', input: { n: 1 } },
  ])
  expect(results.content).toMatchObject([{ type: 'tool_result', tool_use_id: 'a', is_error: true }])
})

test('the system prompt, the end, and the end of the request before are cache breakpoints', async () => {
  const { ask, server } = await anthropic(message([text]))
  await ask({ system: 'Be brief.', messages: [user, calling, result, { role: 'assistant', content: 'Done' }, user] })
  const { system, messages } = server.requests[0]
  expect(system).toEqual([{ type: 'text', text: 'Be brief.', cache_control: { type: 'ephemeral' } }])
  expect(messages.map(({ content }) => 'cache_control' in content[0])).toEqual([false, false, true, false, true])
})

test('an empty reply after tool results is real, and is left out of later requests', async () => {
  const { ask, server } = await anthropic((_, n) => message(n === 0 ? [] : [text]))
  const reply = await ask({ messages: [user, calling, result] })
  expect(reply).toMatchObject({ content: '', finish: 'stop' })
  await ask({ messages: [user, { ...calling, content: '\n' }, result, replayed(reply), user] })
  const types = server.requests[1].messages.map(({ content }) => content.map(({ type }) => type))
  expect(types).toEqual([['text'], ['tool_use'], ['tool_result', 'text']])
})

test('a call cut by the token limit is passed on raw', async () => {
  const { ask } = await anthropic(message([toolUse('{"path": "a')], 'max_tokens'))
  expect(await ask()).toMatchObject({ finish: 'length', toolCalls: [{ arguments: '{"path": "a' }] })
})

const error = (type, words) => ({ type: 'error', error: { type, message: words } })
const unfinished = message([text]).chunks.slice(0, -2)

test.each([
  ['an empty first reply', message([]), 'busy'],
  ['a cut stream', { chunks: unfinished }, 'busy'],
  ['overload as the first event', { chunks: [error('overloaded_error', 'Overloaded')] }, 'busy'],
  ['overload in mid-stream', { chunks: [...unfinished, error('overloaded_error', 'Overloaded')] }, 'busy'],
  ['HTTP 529', { status: 529, body: error('overloaded_error', 'Overloaded') }, 'busy'],
  ['an unknown model', { status: 404, body: error('not_found_error', 'model: m') }, 'denied'],
  ['a long prompt', { status: 400, body: error('invalid_request_error', 'prompt is too long: 9 > 8') }, 'overflow'],
])('%s is sorted into its kind of failure', async (_, script, failure) => {
  const { ask } = await anthropic(script)
  await expect(ask()).rejects.toMatchObject({ failure })
})

test('an abort in mid-stream gives its reason and closes the connection', async () => {
  const { ask, server } = await anthropic({ chunks: unfinished, hang: true })
  const controller = new AbortController()
  const reason = new Error('Stop.')
  await expect(ask({}, { signal: controller.signal, onDelta: () => controller.abort(reason) })).rejects.toBe(reason)
  await expect.poll(server.inFlight, { timeout: 30_000 }).toBe(0)
})
