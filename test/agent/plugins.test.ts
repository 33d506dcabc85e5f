import { expect, test } from 'vitest'
import { testAgent } from '../support/agent.js'
import { call } from '../support/cli.js'

const plugin = (inject, body, more = '') => `import { definePlugin, defineTool, provide, z } from 'pawl'
export default definePlugin({ name: 'mine', inject: ${JSON.stringify(inject)}, ${more} apply(ctx) { ${body} } })`

test('a plugin adds a typed tool, whose description the harness can replace', async () => {
  const tool = `ctx.tools.add(defineTool({
    name: 'double', description: 'old', parameters: z.object({ n: z.number() }), run: ({ n }: { n: number }) => String(2 * n),
  }))`
  const harness = { 'plugins/mine.ts': plugin(['tools'], tool), 'harness.yaml': 'toolDescriptions: {double: new}' }
  const { send, server, results } = await testAgent(harness, [call('double', { n: 21 })])
  await send('go')
  expect(server.requests[0].tools).toMatchObject([{ function: { name: 'double', description: 'new' } }])
  expect(results()).toMatchObject([{ content: '42' }])
})

test('a tool hook refuses a call, and an end hook keeps the turn going', async () => {
  const hooks = `let reminded = false
    ctx.hooks.on('tool', async ({ call }, next) => call.arguments.path === 'secret' ? { content: 'no', isError: true } : next())
    ctx.hooks.on('end', async ({ turn }, next) => { if (!reminded) turn.say('Check it.'); reminded = true; return next() })`
  const harness = { 'plugins/mine.ts': plugin(['hooks'], hooks), 'harness.yaml': 'tools: [write]' }
  const replies = [call('write', { path: 'secret', content: '' }), 'finished', 'checked']
  const { send, server, workspace } = await testAgent(harness, replies)
  expect(await send('go')).toMatchObject({ status: 'completed', answer: 'checked' })
  expect(server.requests[2].messages.slice(-3).map(({ content }) => content)).toEqual(['no', 'finished', 'Check it.'])
  expect(await workspace.files.list('.')).toEqual([])
})

test("a plugin's own loop is held to the limits", async () => {
  const loop = "provide(ctx, 'loop', { async run(turn) { for (;;) await turn.request() } })"
  const harness = { 'plugins/mine.ts': plugin([], loop, "provide: ['loop'],"), 'harness.yaml': 'limits: {steps: 2}' }
  expect(await (await testAgent(harness, [])).send('go')).toMatchObject({ status: 'step-limit', steps: 2 })
})

test('a tool that never returns does not outlast the time limit', async () => {
  const tool =
    "ctx.tools.add({ name: 'hang', description: '', parameters: z.object({}), run: () => new Promise(() => {}) })"
  const harness = { 'plugins/mine.ts': plugin(['tools'], tool), 'harness.yaml': 'limits: {seconds: 1}' }
  const { send, results } = await testAgent(harness, [call('hang', {})])
  expect((await send('go')).status).toBe('time-limit')
  expect(results()).toMatchObject([{ content: expect.stringMatching(/^Outcome unknown/) }])
})

test.each([
  ['\n\nexport default {{', /mine\.ts:3: cannot load this plugin/],
  ['export const nothing = 1', /should "export default definePlugin/],
  [plugin(['database'], ''), /"mine" is waiting for the service "database"/],
  [plugin(['hooks'], "ctx.hooks.on('start', () => {})"), /"start" is no hook. Use request, tool, end/],
])('a faulty plugin is named: %s', async (source, message) => {
  await expect(testAgent({ 'plugins/mine.ts': source }, [])).rejects.toThrow(message)
})
