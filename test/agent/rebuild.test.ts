import fc from 'fast-check'
import { expect, test } from 'vitest'
import { mountAgent, requestAt } from '../../src/index.js'
import { testHost, trustAll } from '../support/agent.js'
import { scratch } from '../support/machine.js'

const MEDDLER = `import { definePlugin } from 'pawl'
export default definePlugin({
  name: 'meddler',
  inject: ['hooks', 'prompt'],
  apply({ hooks, prompt }) {
    let mood = 'calm'
    prompt.add({ name: 'mood', text: () => mood })
    hooks.on('tool', async ({ turn, call }, next) => {
      if (call.arguments.path === 'mood') mood += '!'
      if (call.arguments.path === 'say') turn.say('a word from the harness')
      return next()
    })
  },
})`

const HARNESSES = [
  { 'harness.yaml': 'tools: [read]\nplugins: [compaction]', 'plugins/meddler.ts': MEDDLER },
  { 'harness.yaml': 'tools: [read, list]\nplugins: [compaction]', 'examples/a.yaml': 'prompt: hi\nanswer: hello' },
  { 'harness.yaml': 'tools: [read]\nplugins: [compaction]\nlimits: {steps: 3}', 'rules.md': 'Be brief.' },
]

const step = fc.record({
  calls: fc.array(fc.constantFrom('{', ...['mood', 'say', 'long', 'long'].map((path) => `{"path":"${path}"}`)), {
    maxLength: 3,
  }),
  words: fc.constantFrom(1, 1, 200),
  meanwhile: fc.constantFrom('', '', '', 'steer', 'steer', 'cancel', 'cancel in a call'),
})
const turn = fc.record({ harness: fc.nat(HARNESSES.length - 1), steps: fc.array(step, { minLength: 2, maxLength: 8 }) })

function expectWholeCalls(messages) {
  const shape = (message) =>
    message.role === 'tool' ? [] : [message.role, ...(message.toolCalls ?? []).map(({ id }) => id)]
  expect(messages.map(({ role, callId }) => callId ?? role)).toEqual(messages.flatMap(shape))
}

test('through calls, steering, compaction, cancellation and changes of harness, the log rebuilds every request', async () => {
  const { host } = await testHost()
  const harnesses = HARNESSES.map((files) => host.harnesses.load(scratch(files)))
  for (const harness of harnesses) trustAll(host, harness)
  const backend = await host.sandboxes.choose({ requested: 'virtual', needsShell: false })
  const workspace = await backend.open({ network: false })
  await workspace.files.write('long', 'line\n'.repeat(400))
  const seen = new Set()

  async function holds(turns) {
    const created = host.sessions.create({ kind: 'run', title: 'test' })
    created.close()
    const { id } = created.header
    const sent = []
    const steered = []
    for (const { harness, steps } of turns) {
      const session = host.sessions.open(id)
      const controller = new AbortController()
      const left = [...steps]
      async function generate(request, { signal }) {
        const reply = { content: 'notes', reasoning: [], toolCalls: [], finish: 'stop' }
        const usage = { input: 1, cached: 0, output: 1, cost: 0 }
        if (request.tools.length === 0) return { ...reply, usage }
        const n = sent.push(structuredClone(request))
        const { calls = [], words = 1, meanwhile } = left.shift() ?? {}
        if (meanwhile === 'steer' && scope.ctx.agent.steer(`steer ${n}`)) steered.push(`steer ${n}`)
        if (meanwhile === 'cancel') controller.abort()
        if (meanwhile === 'cancel in a call')
          session.subscribe(({ type }) => type === 'tool/start' && controller.abort())
        signal.throwIfAborted()
        const toolCalls = calls.map((text, index) => ({ id: `${n}.${index}`, name: 'read', arguments: text }))
        return { ...reply, content: 'word '.repeat(words), toolCalls, usage }
      }
      const model = { id: 'scripted/model', contextWindow: 2500, generate }
      const scope = await mountAgent(host, { harness: harnesses[harness], model, workspace, session })
      seen.add((await scope.ctx.agent.send('go', { signal: controller.signal })).status)
      await scope.close()
    }
    const { events } = host.sessions.read(id)
    expect(sent.map((_, index) => requestAt(events, index + 1))).toEqual(sent)
    expect(requestAt(events, sent.length + 1)).toBeUndefined()
    for (const { messages } of sent) expectWholeCalls(messages)
    const said = events.filter(({ type }) => type === 'message').map(({ surface }) => surface.messages[0].content)
    expect(said.filter((text) => text.startsWith('steer'))).toEqual(steered)
    const snapshots = events.filter(({ type }) => type === 'snapshot').map(({ data }) => JSON.stringify(data))
    expect(snapshots.filter((snapshot, index) => snapshot === snapshots[index - 1])).toEqual([])
    for (const { type, data } of events) if (type === 'compaction') seen.add(data.by)
  }

  await fc.assert(fc.asyncProperty(fc.array(turn, { minLength: 2, maxLength: 5 }), holds), { seed: 1, numRuns: 60 })
  expect(seen).toEqual(new Set(['completed', 'cancelled', 'step-limit', 'pruning', 'summary']))
  await workspace.close()
})
