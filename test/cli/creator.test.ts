import { readFileSync } from 'node:fs'
import { beforeEach, expect, test, vi } from 'vitest'
import { call, on, project, promptOf, resultsOf, systemOf, toolsOf } from '../support/cli.js'
import { AGENT, editor } from '../support/editor.js'
import { hasBubblewrap, needs } from '../support/machine.js'
import { modelServer } from '../support/model-server.js'
import { scriptedRun } from '../support/scripted-run.js'

const plugin = (inject, body) => `import { definePlugin, provide } from 'pawl'
export default definePlugin({ inject: ${JSON.stringify(inject)}, apply(ctx) {
${body} } })`
const tool = (result, name = 'shout', inject = []) =>
  plugin(
    ['tools', ...inject],
    `ctx.tools.add({ name: '${name}', description: 'Mine.', async run({ text }) { return ${result} },
    parameters: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] } })`,
  )
const loop = (body) => plugin([], `provide(ctx, 'loop', { async run(turn) { ${body} } })`)
const define = (name, code) => call('cordis_define', { name, code })
const run = (name, more) => call('cordis_run', { name, ...more })
const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) })
const ship = (name, code, more) => together(define(name, code), run(name, more))
const shout = call('shout', { text: 'hi' })

beforeEach((context) => needs(context, 'bubblewrap', hasBubblewrap))

test('an agent writes a tool, calls it, ships a broken update, keeps the old one, and saves it for the gate', async () => {
  const replies = [
    together(ship('loud', tool('text.toUpperCase()')), shout),
    shout,
    define('loud', 'export default {{'),
    ship('loud', plugin(['tools'], "ctx.tools.add({ name: 'half', description: '', run() {} })\nnull.boom")),
    together(shout, call('shout', {}), call('half', {})),
    call('cordis_save', { name: 'loud', folder: 'mine' }),
  ]
  const task = (n) => `  - { id: t${n}, prompt: say ${n}, expect: { answer: HI } }`
  const files = {
    'suite.yaml': `sandbox: virtual\ntasks:\n${Array.from({ length: 24 }, (_, n) => task(n)).join('\n')}`,
  }
  const { results, events, read, json } = await scriptedRun('creator', replies, { files })
  expect(results).toEqual(
    [
      /Defined loud, version 1/,
      /running; version 1/,
      /no tool "shout"/,
      /^HI$/,
      /^SyntaxError.*\nAt line 1/,
      /Defined loud, version 2/,
      /^Not started\. loud: running; version 1; TypeError.*\nAt line 4: null\.boom/,
      /^HI$/,
      /Invalid arguments for shout/,
      /no tool "half"/,
      /Saved version 1 as mine\/plugins\/isolated\/loud\.ts/,
    ].map((pattern) => expect.stringMatching(pattern)),
  )
  const log = await events()
  const swap = log.findIndex(({ type }) => type === 'plugin/swap')
  expect(log.slice(swap - 1, swap + 3).map(({ type }) => type)).toEqual([
    'tool/result',
    'plugin/swap',
    'snapshot',
    'request',
  ])
  expect(read('mine/plugins/isolated/loud.ts')).toBe(tool('text.toUpperCase()'))

  const user = await modelServer((body) => resultsOf(body)[0] ?? (toolsOf(body).includes('shout') ? shout : 'hi'))
  const { value } = await json('gate', 'suite.yaml', '--incumbent', 'standard', '--candidate', './mine', on(user))
  expect(value.verdict).toBe('promote')
})

test('update, roll back, restart, stop and undefine; a resume and a sub-agent have what was running', async () => {
  const counter = (mark) => `let n = 0\n${tool(`'${mark}' + ++n`)}`
  const replies = [
    ...[ship('p', counter('a')), shout, ship('p', counter('b')), shout, run('p', { version: 1 }), shout, shout],
    ...[run('p', { version: 1 }), shout, call('cordis_stop', { name: 'p' }), shout],
    ...[call('cordis_undefine', { name: 'p' }), run('p'), ship('p', counter('c')), 'done'],
    ...[call('delegate', { task: 'child' }), shout, 'reported', shout],
  ]
  const { results, server, json, id } = await scriptedRun('creator', replies)
  expect(results.filter((text) => /^[abc]\d$|^There is no/.test(text)).map((text) => text.slice(0, 16))).toEqual([
    ...['a1', 'b1', 'a1', 'a2', 'a1', 'There is no tool', 'There is no plug'],
  ])
  expect(results.at(-2)).toMatch(/version 3/)
  await json('run', 'again', '--resume', id, on(server))
  expect(resultsOf(server.requests.at(-3))).toEqual(['c1'])
  expect(resultsOf(server.requests.at(-1)).at(-1)).toBe('c1')
})

test('waiting for a service is no success: the plugin starts when the service comes, and waits when it goes', async () => {
  const replies = [
    ship('user', tool('await ctx.notes.get(text)', 'shout', ['notes'])),
    shout,
    ship('store', plugin([], "provide(ctx, 'notes', { get: (key) => 'note ' + key })")),
    shout,
    together(call('cordis_stop', { name: 'store' }), call('cordis_inspect', { what: 'plugins' })),
    ship('greedy', plugin(['sandboxes'], '')),
  ]
  const { results, json, id } = await scriptedRun('creator', replies)
  expect(results[1]).toBe('Not started. user: waiting; version 1 waits for the service "notes"')
  expect([results[2], results[5]]).toEqual([expect.stringMatching(/no tool/), 'note hi'])
  expect(results[7]).toMatch(/^user: waiting; last ran version 1; version 1 waits for/)
  expect(results[9]).toMatch(/Isolated code is not handed "sandboxes"/)
  const { code, value } = await json('doctor', '--session', id)
  expect([code, value.plugins]).toEqual([
    1,
    expect.arrayContaining([
      { name: 'user (isolated)', state: 'waiting', needs: ['notes'], provides: [], waitsFor: ['notes'] },
    ]),
  ])
})

test("the skill's own examples run, and the inspector sees what they add", async () => {
  const skill = readFileSync(new URL('../../presets/creator/skills/writing-plugins/SKILL.md', import.meta.url), 'utf8')
  const [first, second] = [...skill.matchAll(/```ts\n(.*?)```/gs)].map(([, code]) => code)
  const panel = plugin(['ui'], "ctx.ui.add({ slot: 'sidebar', title: 'Clock', html: '<p>now</p>' })")
  const replies = [
    together(ship('one', first), ship('two', second), ship('three', panel)),
    together(call('count_lines', { path: 'a' }), call('write', { path: 'x.lock', content: '' })),
    together(...['services', 'events', 'tools', 'slots'].map((what) => call('cordis_inspect', { what }))),
  ]
  const { results, server, status } = await scriptedRun('creator', replies, { files: { a: '1\n2\n' } })
  expect(systemOf(server.requests[0])).toMatch(/- writing-plugins:.*\n- writing-presets:/)
  expect(systemOf(server.requests[1])).toContain('Use count_lines')
  expect([status, ...results.slice(6)]).toEqual([
    ...['completed', '2', 'Leave lock files alone.'],
    ...[
      /loop, from two: run\nOnly for plugins with full access: .*workspace/,
      /hook tool.*plugin\/swap 3/s,
      /count_lines: Count/,
      /sidebar: Clock \(three\)/,
    ].map((pattern) => expect.stringMatching(pattern)),
  ])
})

test('a new tool joins the SDK of programs', async () => {
  const files = { 'h/harness.yaml': 'extends: ptc\nplugins: [ptc, creator]' }
  const codes = [
    `await tools.cordis_define({ name: 'p', code: ${JSON.stringify(tool('text + "!"'))} }); await tools.cordis_run({ name: 'p' })`,
    "await tools.shout({ text: 'hi' })",
  ]
  const { results, server } = await scriptedRun(
    'h',
    codes.map((code) => call('run_code', { code })),
    { files },
  )
  expect(systemOf(server.requests[1])).toContain('shout(input: { text: string }): Promise<string>')
  expect(results[1]).toBe('hi!')
})

test.each([
  ['a loop that never asks', loop("return 'completed'"), /without a request/],
  ['a loop that throws in mid-step', loop("await turn.request(); throw new Error('oops')"), /oops/],
  ['a loop that forges a call', loop("await turn.call({ id: 'x', name: 'bash', arguments: {} })"), /no open call/],
  ['a hook that spins', plugin(['hooks'], "ctx.hooks.on('request', () => { for (;;); })"), /over 1000 ms/],
  [
    'a hook that calls itself',
    plugin(['hooks', 'tools'], "ctx.hooks.on('tool', () => ctx.tools.call('glob', { pattern: '*' }))"),
    /nested over 6/,
  ],
])('%s is switched off, the model is told, and the turn goes on', async (_name, code, message) => {
  const look = call('glob', { pattern: '*' })
  const { status, server } = await scriptedRun('creator', [ship('bad', code), look, look])
  const { messages } = server.requests.at(-1)
  expect([status, promptOf({ messages })]).toEqual(['completed', expect.stringMatching(message)])
  for (const [index, { tool_calls = [] }] of messages.entries())
    expect(messages.slice(index + 1, index + 1 + tool_calls.length).map(({ tool_call_id }) => tool_call_id)).toEqual(
      tool_calls.map(({ id }) => id),
    )
})

test('a loop cannot catch its way past a limit', async () => {
  const replies = (_body, n) => (n === 0 ? ship('l', loop('for (;;) try { await turn.request() } catch {}')) : 'more')
  expect(await scriptedRun('creator', replies, { flags: ['--max-steps', 4] })).toMatchObject({
    status: 'step-limit',
    steps: 4,
  })
})

test('the loop is swapped under 20 live sessions, between steps, and none is lost', async () => {
  const marking = loop(`for (;;) {
    turn.say('NEW LOOP')
    const { calls } = await turn.request()
    await turn.callAll(calls)
    if (calls.length === 0) return 'completed'
  }`)
  const user = project()
  let release = () => {}
  const swapped = new Promise((resolve) => {
    release = resolve
  })
  const server = await modelServer(async (body) => {
    const [task, results] = [body.messages[1].content, resultsOf(body)]
    if (task === 'swap') return results.length > 0 ? results[1] : ship('marking', marking, { everywhere: true })
    if (results.length === 1) await swapped
    return results.length < 3 ? call('write', { path: `${task}-${results.length}`, content: promptOf(body) }) : 'done'
  })
  const { agent, prompt, asked } = await editor(user, server, '--harness', 'creator')
  const open = async () => (await agent.request(AGENT.session.new, { cwd: user.folder, mcpServers: [] })).sessionId
  const ids = []
  for (let n = 0; n < 20; n++) ids.push(await open())
  const turns = ids.map((id, n) => prompt(id, `s${n}`))
  await vi.waitFor(() => expect(server.requests).toHaveLength(40), 60_000)
  await prompt(await open(), 'swap')
  release()
  expect(await Promise.all(turns)).toEqual(Array(20).fill({ stopReason: 'end_turn' }))
  expect(asked).toMatchObject([{ title: expect.stringContaining('in 20 other sessions too?') }])
  expect(ids.map((_id, n) => [0, 1, 2].map((step) => user.read(`s${n}-${step}`)))).toEqual(
    ids.map((_id, n) => [`s${n}`, `s${n}`, 'NEW LOOP']),
  )
  for (const id of ids) {
    const types = readFileSync(`${user.home}/sessions/${id}.jsonl`, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).type)
    expect(types.filter((type) => /^(turn\/|response|tool\/result|plugin\/swap)/.test(type)).join(' ')).toBe(
      'turn/start response tool/result response tool/result plugin/swap response tool/result response turn/end',
    )
  }
})
