import { expect, test, vi } from 'vitest'
import { testAgent } from '../support/agent.js'
import { call } from '../support/cli.js'

const TOOLS = { 'harness.yaml': 'tools: [bash, write, list]' }
const forever = () => ({ ...call('list', {}), usage: { input: 100, output: 10 } })

test.each([
  ['step-limit', 'steps: 3', forever, 3],
  ['token-limit', 'tokens: 400', forever, 4],
  ['cost-limit', 'cost: 0.2', forever, 2],
  ['time-limit', 'seconds: 0.5', [call('bash', { command: 'sleep 30' })], 1],
  ['output-limit', 'steps: 9', [{ text: 'and then', finish: 'length' }], 1],
  ['refused', 'steps: 9', [{ text: 'no', finish: 'content_filter' }], 1],
  ['context-limit', 'steps: 9', [{ status: 400, body: { error: { message: 'maximum context length is 9' } } }], 0],
  ['error', 'steps: 9', [{ status: 401 }], 0],
  ['completed', 'steps: 9', ['hello'], 1],
])('a turn ends as %s, and the log says so', async (status, limit, replies, steps) => {
  const harness = { 'harness.yaml': `tools: [bash, list]\nlimits: {${limit}}` }
  const { send, session, workspace } = await testAgent(harness, replies, { price: { input: 1000, output: 1000 } })
  await workspace.run('true', { timeoutMs: 60_000 })
  expect(await send('go')).toMatchObject({ status, steps })
  expect(session.events.at(-1)).toMatchObject({ type: 'turn/end', data: { status } })
})

test('time that runs out while the model is silent is an error, not a limit', async () => {
  const { send } = await testAgent({ 'harness.yaml': 'limits: {seconds: 0.2}' }, [{ hang: true }])
  expect(await send('go')).toMatchObject({ status: 'error', error: expect.stringContaining('sent nothing') })
})

test.each([
  ['cut off', { ...call('write', '{"path":"a","content":"x'), finish: 'length' }, /cut off by the output limit/],
  ['cut off, under another finish', call('write', '{"path":"a","content":"x'), /may have been cut off/],
  ['only a brace', call('write', '{'), /not a whole JSON object/],
  ['of the wrong type', call('write', { path: 'a', content: 7 }), /Invalid arguments for write/],
  ['for a tool that was not given', call('mkdir', { path: 'a' }), /no tool "mkdir". You have: /],
])('a call that is %s is not run, and the model is told', async (_name, reply, message) => {
  const { send, server, workspace, results } = await testAgent(TOOLS, [reply])
  expect((await send('go')).status).toBe('completed')
  expect(results()).toMatchObject([{ isError: true, content: expect.stringMatching(message) }])
  expect(await workspace.files.list('.')).toEqual([])
  const replayed = server.requests[1].messages.find(({ tool_calls }) => tool_calls).tool_calls[0].function.arguments
  expect(JSON.parse(replayed)).toBeTypeOf('object')
})

test("a broken call's raw text stays in the log, and empty arguments run as {}", async () => {
  const { send, session, results } = await testAgent(TOOLS, [call('write', '{"pa'), call('list', '')])
  await send('go')
  expect(session.events.find(({ type }) => type === 'response').data.broken).toMatchObject([{ raw: '{"pa' }])
  expect(results()[1]).toEqual(expect.objectContaining({ content: '(empty folder)' }))
})

test('after an abort during the first of two calls, every call has exactly one result', async () => {
  const calls = ['sleep 30', 'touch never'].map((command, n) => ({ id: `c${n}`, name: 'bash', arguments: { command } }))
  const { send, session, server, workspace } = await testAgent(TOOLS, [{ calls }])
  const controller = new AbortController()
  const ending = send('go', { signal: controller.signal })
  await vi.waitFor(() => expect(session.events.at(-1).type).toBe('tool/start'), 10_000)
  controller.abort()
  expect((await ending).status).toBe('cancelled')
  expect((await send('again')).status).toBe('completed')
  const results = server.requests[1].messages.filter(({ role }) => role === 'tool')
  expect(results.map((result) => result.tool_call_id)).toEqual(['c0', 'c1'])
  expect(results[1].content).toMatch(/^Not run/)
  expect(await workspace.files.kind('never')).toBeUndefined()
})

test('a server that counts far fewer tokens than were sent earns a warning', async () => {
  const { send, session } = await testAgent({}, [{ text: 'ok', usage: { input: 2050, output: 1 } }])
  await send('word '.repeat(8000))
  expect(session.events.find(({ type }) => type === 'warning').data.text).toMatch(/counted 2050.*cutting the prompt/)
})

test('a fenced block is run, its output comes back as text, and a cut one is not run', async () => {
  const harness = { 'harness.yaml': 'tools: [bash]\nmodel: {toolCalls: fenced}' }
  const cut = { text: '```bash\nrm a', finish: 'length' }
  const { send, server, workspace } = await testAgent(harness, ['So:\n```bash\necho hi | tee a\n```', cut])
  expect((await send('go')).status).toBe('completed')
  expect(server.requests[1].tools).toBeUndefined()
  expect(server.requests[1].messages.at(-1)).toEqual({ role: 'user', content: 'hi\n' })
  expect(String(await workspace.files.read('a'))).toBe('hi\n')
})

test('steering reaches the next request, keeps the turn going, and is kept when the turn is cut short', async () => {
  const { send, scope, server, session } = await testAgent({ 'harness.yaml': 'limits: {steps: 2}' }, (_body, n) => {
    expect(scope.ctx.agent.steer(`steer ${n}`)).toBe(true)
    return 'done'
  })
  expect((await send('go')).status).toBe('step-limit')
  expect(server.requests[1].messages.at(-1)).toEqual({ role: 'user', content: 'steer 0' })
  expect(session.events.slice(-2)).toMatchObject([
    { data: { from: 'user' }, surface: { messages: [{ content: 'steer 1' }] } },
    { type: 'turn/end' },
  ])
  expect(scope.ctx.agent.steer('too late')).toBe(false)
})
