import { expect, test } from 'vitest'
import { testAgent } from '../support/agent.js'
import { call, promptOf } from '../support/cli.js'

const HARNESS = { 'harness.yaml': 'tools: [read, bash]\nplugins: [compaction]' }
const SMALL = { contextWindow: 4000, files: { long: 'a line of text\n'.repeat(120), huge: 'word '.repeat(16_000) } }
const OVERFLOW = { status: 400, body: { error: { message: 'maximum context length is 4000' } } }

const tokensIn = (body) => JSON.stringify(body).length / 4
const isSummary = (body) => !body.tools
const compactions = ({ events }) => events.filter(({ type }) => type === 'compaction').map(({ data }) => data.by)

/** A server with a real window, whose agent gives this reply so many times. */
function working(reply, times, summary = (n) => `notes ${n}`) {
  let [steps, summaries] = [0, 0]
  return (body) => {
    if (tokensIn(body) > 4000) return OVERFLOW
    if (isSummary(body)) return summary(++summaries)
    return steps++ < times ? reply : 'done'
  }
}
const wordy = { ...call('read', { path: 'long' }), text: 'I think so. '.repeat(150) }

test('old results are pruned, with no summary, while that is enough', async () => {
  const { send, session, server } = await testAgent(HARNESS, working(call('read', { path: 'long' }), 8), SMALL)
  expect((await send('go')).status).toBe('completed')
  expect(new Set(compactions(session))).toEqual(new Set(['pruning']))
  const results = server.requests.at(-1).messages.filter(({ role }) => role === 'tool')
  expect(results).toHaveLength(8)
  expect(results[0].content).toMatch(/Removed to save room/)
  expect(results.at(-1).content).toBe(SMALL.files.long)
})

test('summaries build on each other, keep the examples and the request, and are logged and paid for', async () => {
  const harness = { ...HARNESS, 'examples/a.yaml': 'prompt: hi\nanswer: hello' }
  const script = working(wordy, 10, (n) => ({ text: `notes ${n}`, usage: { input: 1_000_000, output: 0 } }))
  const { send, host, server } = await testAgent(harness, script, SMALL)
  const { status, usage } = await send('Mend the parser.')
  expect(status).toBe('completed')
  const summaries = server.requests.filter(isSummary)
  expect(promptOf(summaries[1])).toContain('notes 1')
  const [example, answer, notes] = server.requests.at(-1).messages.map(({ content }) => content)
  expect([example, answer]).toEqual(['hi', 'hello'])
  expect(notes).toMatch(new RegExp(`notes ${summaries.length}[^]*Mend the parser.$`))
  expect(Math.floor(usage.input / 1_000_000)).toBe(summaries.length)
  expect(host.sessions.list().filter(({ kind }) => kind === 'subagent')).toHaveLength(summaries.length)
})

test('results of 20,000 tokens in a window of 4,000 are capped, and every request fits', async () => {
  const calls = Array(6).fill({ name: 'bash', arguments: { command: 'cat huge' } })
  const { send, server, session } = await testAgent(HARNESS, working({ ...wordy, calls }, 3), SMALL)
  expect((await send('go')).status).toBe('completed')
  expect(Math.max(...server.requests.map(tokensIn))).toBeLessThan(4000)
  const result = session.events.find(({ type }) => type === 'tool/result')
  expect(result.surface.messages[0].content).toMatch(/characters left out/)
})

test("a window that is smaller than was said is learnt from the server's refusal", async () => {
  const { send, server } = await testAgent(HARNESS, working(wordy, 15), { ...SMALL, contextWindow: 128_000 })
  expect((await send('go')).status).toBe('completed')
  expect(server.requests.filter((body) => tokensIn(body) > 4000)).toHaveLength(1)
})

test('a message that is too long by itself ends the turn, and is not summarised away', async () => {
  const { send, server, session } = await testAgent(HARNESS, working(wordy, 0), SMALL)
  expect((await send(SMALL.files.huge)).status).toBe('context-limit')
  expect(server.requests).toHaveLength(1)
  expect(session.messages[0].content).toBe(SMALL.files.huge)
})

test('a summariser that says nothing is tried twice, and no history is lost to it', async () => {
  const silent = () => ({ reasoning: 'hm', finish: 'length' })
  const talker = { ...call('read', { path: 'absent' }), text: wordy.text }
  const { send, server, session } = await testAgent(HARNESS, working(talker, 30, silent), SMALL)
  expect((await send('go')).status).toBe('context-limit')
  expect(server.requests.filter(isSummary)).toHaveLength(2)
  expect(compactions(session)).toEqual([])
})

test("the summariser's outage is an error", async () => {
  const { send } = await testAgent(
    HARNESS,
    working(wordy, 10, () => ({ status: 401 })),
    SMALL,
  )
  expect((await send('go')).status).toBe('error')
})
