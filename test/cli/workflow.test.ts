import { setTimeout as delay } from 'node:timers/promises'
import { beforeEach, expect, test, vi } from 'vitest'
import { call, on, project, promptOf, resultsOf, toolsOf } from '../support/cli.js'
import { hasBubblewrap, needs } from '../support/machine.js'
import { modelServer } from '../support/model-server.js'
import { scriptedRun } from '../support/scripted-run.js'

const taskOf = (body) => body.messages.find(({ role }) => role === 'user').content
const directing = (script, child) => (body) => {
  if (taskOf(body) !== 'go') return child(taskOf(body), body)
  return resultsOf(body).length > 0 ? 'done' : call('workflow', { script })
}
const limited = (limits) => ({ files: { 'h/harness.yaml': `extends: standard\nworkflow: ${limits}` } })

beforeEach((context) => needs(context, 'bubblewrap', hasBubblewrap))

test('a workflow pipes items through linked agents, within its concurrency, and checks their results', async () => {
  const script = `const schema = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] }
    await pipeline(['a', 'bb', 'bad', 'dddd'], (item) => agent('name ' + item), (name, item) => agent('count ' + name, { schema, label: item }))`
  let [running, most] = [0, 0]
  const child = async (task, body) => {
    most = Math.max(most, ++running)
    await delay(150)
    running--
    const [verb, word] = task.split(/\s/)
    if (verb === 'name') return word.toUpperCase()
    const corrected = promptOf(body).includes('does not fit')
    return word === 'BAD' ? 'no idea' : JSON.stringify({ n: corrected ? word.length : 'many' })
  }
  const { results, json, id, server, events } = await scriptedRun(
    'h',
    directing(script, child),
    limited('{ concurrency: 2 }'),
  )
  expect(results[0]).toMatch(
    /^Item 2 is null: The reply is not JSON.*\n\[\{"n":1\},\{"n":2\},null,\{"n":4\}\]\n\[8 agents/,
  )
  expect(most).toBe(2)
  const children = (await json('sessions', 'list', '--kind', 'subagent')).value
  expect(children.map(({ parent }) => parent)).toEqual(Array(8).fill(id))
  expect((await events()).filter(({ type }) => type === 'agent/end')).toHaveLength(8)
  expect(toolsOf(server.requests[1])).not.toContain('workflow')
})

test.each([
  ['{ agents: 3, concurrency: 1 }', /limit of 3 agents.*These agents finished:(\n- again -> completed: ok){3}\n/s],
  ['{ tokens: 2500 }', /limit of 2,500 tokens/],
])('a workflow with the limit %s cannot catch its way past it', async (limits, message) => {
  const child = () => ({ text: 'ok', usage: { input: 1000, output: 0 } })
  const { results, server } = await scriptedRun(
    'h',
    directing("for (;;) await agent('again').catch(() => {})", child),
    limited(limits),
  )
  expect(results[0]).toMatch(message)
  expect(server.requests).toHaveLength(5)
})

test("children that run together spend from the parent's limit", async () => {
  const child = () => ({ ...call('glob', { pattern: '*' }), usage: { input: 10_000, output: 0 } })
  const script = directing("await parallel([1, 2, 3, 4].map(() => () => agent('spin')))", child)
  const { status, usage } = await scriptedRun('standard', script, { flags: ['--max-tokens', 100_000] })
  expect(status).toBe('token-limit')
  expect(usage.input).toBeLessThan(150_000)
})

test("a child's outage ends the turn, whatever the script catches", async () => {
  const { status, code } = await scriptedRun(
    'standard',
    directing("await agent('x').catch(() => 1)", () => ({ status: 401 })),
  )
  expect([status, code]).toEqual(['error', 3])
})

test('cancelling stops every child', async () => {
  const user = project()
  const server = await modelServer(
    directing("await parallel([1, 2, 3, 4, 5, 6].map(() => agent('wait')))", () => ({ hang: true })),
  )
  const { child, done } = user.start('run', 'go', on(server))
  await vi.waitFor(() => expect(server.requests).toHaveLength(5), 60_000)
  child.kill('SIGINT')
  expect((await done).code).toBe(130)
  expect((await user.json('sessions', 'list')).value.map(({ status }) => status)).toEqual(Array(5).fill('cancelled'))
})

const report = (status, progress) => JSON.stringify({ status, progress, evidence: 'seen', next: 'more' })

test('each round of ralph is fresh, and "complete" counts only once the check passes', async () => {
  const user = project()
  const replies = [
    { text: 'PRIVATE', ...call('write', { path: 'one', content: '' }) },
    report('continue', 'FIRST'),
    report('complete', 'SECOND'),
    call('write', { path: 'two', content: '' }),
    report('complete', 'THIRD'),
  ]
  const server = await modelServer((_body, n) => replies[n])
  const { code, value } = await user.json('ralph', 'GOAL', '--check', 'ls one two', on(server))
  expect([code, value.status, value.rounds, value.report.progress]).toEqual([0, 'complete', 3, 'THIRD'])
  const [second, third] = [2, 3].map((n) => JSON.stringify(server.requests[n].messages.slice(1)))
  expect(second).toMatch(/GOAL.*FIRST/)
  expect(third).toMatch(/GOAL.*SECOND.*`ls one two` failed.*two/)
  expect(second + third.replace('FIRST', 'PRIVATE')).not.toContain('PRIVATE')
})

test.each([
  [report('blocked', 'no key'), /blocked after 1 round\.\nProgress: no key/],
  [report('continue', 'some'), /round-limit after 2 rounds/],
  ['no report', /round-limit after 2 rounds\.\nRound 2 left no report/],
])('the tool ralph ends on %s', async (reply, message) => {
  const script = (body) =>
    taskOf(body) !== 'go' ? reply : resultsOf(body)[0] ? 'done' : call('ralph', { goal: 'G', rounds: 2 })
  expect((await scriptedRun('standard', script)).results[0]).toMatch(message)
})
