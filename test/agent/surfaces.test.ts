import { expect, test } from 'vitest'
import { testAgent } from '../support/agent.js'
import { call, promptOf, systemOf } from '../support/cli.js'

const BASE = 'extends: standard\nlimits: {steps: 60}\n'
const yaml = (text) => ({ 'harness.yaml': BASE + text })
const policy = (fields) => yaml(`policies:\n  mine: {${fields}}\n`)
const bash = (command) => call('bash', { command })
const deliver = call('write', { path: 'answer.txt', content: 'done' })
const heard = (body, words) => body.messages.some(({ content }) => content?.includes(words))
const steps = (body) => body.messages.filter(({ role }) => role === 'assistant').length

/** Does `habit` until it hears "DELIVER", and then writes the answer. */
const untilTold = (habit) => (body) => {
  if (body.messages.some(({ tool_calls: calls }) => calls?.[0].function.name === 'write')) return 'done'
  return heard(body, 'DELIVER') ? deliver : habit(steps(body), body)
}

async function outcome(files, script) {
  const agent = await testAgent(files, script)
  const ending = await agent.send('Leave the answer in answer.txt.')
  return { ...agent, ending, delivered: (await agent.workspace.files.kind('answer.txt')) === 'file' }
}

const busy = (step) => bash(`echo ${step} > scratch`)
const browsing = (step) => bash(`ls -a # ${step}`)

test.each([
  ['create the artifact early', { 'prompts/start.md': 'DELIVER a first version now.' }, () => 'done', 0],
  ['redirect after 50 calls', policy('when: calls, count: 50, say: DELIVER'), busy, 50],
  ['redirect after 4 steps', policy('when: steps, count: 4, say: DELIVER'), busy, 4],
  ['a prompt on a tool error', { 'prompts/recovery.md': 'DELIVER' }, (step) => (step ? 'stuck' : bash('false')), 1],
  ['break a loop of one call', policy('when: repeated-call, say: DELIVER, refuse: true'), () => bash('ls'), 3],
  ['break an exploration loop', policy('when: exploring, count: 5, say: DELIVER, refuse: true'), browsing, 5],
  ['switch from exploring to implementing', policy('when: exploring, count: 3, say: DELIVER'), browsing, 3],
  ['verify before finishing', { 'prompts/finish.md': 'Check, and DELIVER what is missing.' }, () => 'done', 1],
])('%s', async (_name, edit, habit, step) => {
  expect((await outcome(yaml(''), untilTold(habit))).delivered).toBe(false)
  const { delivered, server, session, ending } = await outcome({ ...yaml(''), ...edit }, untilTold(habit))
  expect([delivered, ending.status]).toEqual([true, 'completed'])
  expect(server.requests.findIndex((body) => heard(body, 'DELIVER'))).toBe(step)
  expect(session.events.filter(({ type }) => type === 'policy/fired')).toHaveLength(1)
})

test('a call that changes something resets the count of exploring', async () => {
  const habit = (step) => (step > 8 ? 'done' : step % 3 === 2 ? busy(step) : browsing(step))
  expect((await outcome(policy('when: exploring, count: 3, say: DELIVER'), untilTold(habit))).delivered).toBe(false)
})

test('a dependency pre-check skill is named in the prompt, and its text comes only when it is loaded', async () => {
  const skill = { 'skills/deps/SKILL.md': '---\ndescription: Check tools first\n---\nRun which, then DELIVER.' }
  const script = untilTold((_step, body) =>
    /deps: Check/.test(systemOf(body)) ? call('skill', { name: 'deps' }) : 'no',
  )
  expect((await outcome(yaml(''), script)).delivered).toBe(false)
  const { delivered, server } = await outcome({ ...yaml(''), ...skill }, script)
  expect([delivered, heard(server.requests[0], 'Run which')]).toEqual([true, false])
})

test('a sub-agent ensures the artifact, knows the task, and is paid for by its parent', async () => {
  const agent = { 'agents/ensurer.md': '---\ndescription: Ensures files\n---\nYou DELIVER missing files.' }
  const files = { ...policy('when: finish, say: See to the files., agent: ensurer'), ...agent }
  const script = (body) => ({
    usage: { input: 10, output: 0 },
    ...(heard(body, 'DELIVER') && !steps(body) ? deliver : { text: 'ok' }),
  })
  expect((await outcome(yaml(''), script)).delivered).toBe(false)
  const { delivered, server, ending } = await outcome(files, script)
  expect(delivered).toBe(true)
  expect(promptOf(server.requests[1])).toMatch(/See to the files.*Leave the answer/s)
  expect(promptOf(server.requests.at(-1))).toBe('ensurer reports: ok')
  expect(ending.usage.input).toBe(10 * server.requests.length)
})

test("a sub-agent's outage is its parent's, and no tool result", async () => {
  const files = { ...yaml(''), 'agents/aide.md': 'You are the aide.' }
  const script = (body) =>
    heard(body, 'You are the aide') && !body.tools.some((tool) => tool.function.name === 'agent')
      ? { status: 401 }
      : call('agent', { name: 'aide', task: 'Go.' })
  expect((await outcome(files, script)).ending.status).toBe('error')
})

test("a shell's environment persists, or not", async () => {
  const replies = [bash('export OUT=answer.txt'), bash('test -n "$OUT" && touch $OUT')]
  expect((await outcome(yaml('shell: fresh\n'), replies)).delivered).toBe(false)
  expect((await outcome(yaml('shell: persistent\n'), replies)).delivered).toBe(true)
})

const isolated = (code) => ({ ...yaml(''), 'plugins/isolated/guard.ts': code })

test('isolated code can refuse a call, rewrite a result and keep the agent going', async () => {
  const code = `let told: boolean = false
export const beforeCall = (call) => (call.arguments.command === 'rm x' ? { refuse: 'no' } : undefined)
export const afterCall = ({ content }) => ({ content: content.toUpperCase() })
export function beforeFinish() { if (!told) { told = true; return { say: 'DELIVER' } } }`
  const habit = (step) => [bash('rm x'), bash('echo hi')][step] ?? 'done'
  const { delivered, results } = await outcome(isolated(code), untilTold(habit))
  expect([delivered, results()[0].content, results()[1].content.trim()]).toEqual([true, 'Not run: no', 'HI'])
})

test.each([
  ['process.env', /'process' is not defined/],
  ["require('node:fs')", /cannot be imported/],
  ["fetch('data:,')", /'fetch' is not defined/],
  ['while (true) {}', /computed for over 1000 ms/],
  ['const all = []; for (;;) all.push(new Uint8Array(2 ** 24))', /memory/],
  ['return { say: 7 }', /should return nothing/],
])('isolated code that does %s is switched off, and the agent goes on', async (body, message) => {
  const { session, ending } = await outcome(isolated(`export function onStart() { ${body} }`), [])
  expect(session.events.find(({ type }) => type === 'warning').data.text).toMatch(message)
  expect(ending.status).toBe('completed')
})
