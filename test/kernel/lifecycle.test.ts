import { expect, test, vi } from 'vitest'
import { provide } from '../../src/index.js'
import { boot } from '../../src/kernel/boot.js'
import { testAgent, testHost } from '../support/agent.js'
import { call } from '../support/cli.js'

function database(log, label) {
  const close = () => void log.push(`close ${label}`)
  return { name: 'database', provide: ['db'], apply: (ctx) => provide(ctx, 'db', { label }, close) }
}

function reader(log) {
  return {
    name: 'reader',
    inject: ['db'],
    apply(ctx) {
      const { label } = ctx.db
      log.push(`start on ${label}`)
      ctx.effect(() => async () => {
        await new Promise((resolve) => setTimeout(resolve, 10))
        log.push(`stop on ${label}`)
      })
    },
  }
}

test('dependents clean up and wait when a service is withdrawn, and restart when it returns', async () => {
  const log = []
  const scope = await boot([reader(log), database(log, 'one')])
  await scope.remove('database')
  expect(log).toEqual(['start on one', 'stop on one', 'close one'])
  expect(scope.waiting()).toEqual([{ plugin: 'reader', services: ['db'] }])

  await scope.add(database(log, 'two'))
  expect(log.at(-1)).toBe('start on two')
  expect(scope.waiting()).toEqual([])
  await scope.close()
  expect(log.slice(-2)).toEqual(['stop on two', 'close two'])
})

test('a plugin left waiting fails the boot, and the message names it and the service', async () => {
  await expect(boot([reader([])])).rejects.toThrow(/"reader" is waiting for the service "db"/)
})

test('a plugin that throws fails the boot by name, and the others are cleaned up', async () => {
  const log = []
  const broken = { name: 'broken', apply: () => Promise.reject(new Error('no luck')) }
  await expect(boot([database(log, 'one'), broken])).rejects.toThrow('Plugin "broken" failed to start: no luck')
  expect(log).toEqual(['close one'])
})

test('two scopes of one parent each have their own service', async () => {
  const parent = await boot([])
  const [left, right] = [
    await boot([database([], 'left')], parent.ctx),
    await boot([database([], 'right')], parent.ctx),
  ]
  expect([left.ctx.db.label, right.ctx.db.label, parent.ctx.get('db')]).toEqual(['left', 'right', undefined])
})

test.each(['session', 'default', 'model'])('the loop logs its ending before the plugin %s goes', async (name) => {
  const { host, server, scope, session, send } = await testAgent({}, [{ hang: true }])
  const ending = send('wait')
  await vi.waitFor(() => expect(server.inFlight()).toBe(1), 10_000)
  await scope.remove(name)
  expect(host.sessions.read(session.header.id).events.at(-1)).toMatchObject({
    type: 'turn/end',
    data: { status: 'cancelled' },
  })
  expect((await ending).status).toBe('cancelled')
  expect(scope.waiting().map(({ plugin }) => plugin)).toContain('agent')
})

test('a running agent takes another loop, and loses a tool with its plugin', async () => {
  const { scope, server, send } = await testAgent({ 'harness.yaml': 'tools: [read, list]' }, () => call('list', {}))
  const run = async (turn) => {
    for (const made of (await turn.request()).calls) await turn.call(made)
    return 'completed'
  }
  await scope.remove('default')
  await scope.remove('read')
  await scope.add({ name: 'once', provide: ['loop'], apply: (ctx) => provide(ctx, 'loop', { run }) })
  expect(await send('look')).toMatchObject({ status: 'completed', steps: 1 })
  expect(server.requests[0].tools.map((tool) => tool.function.name)).toEqual(['list'])
})

test("a user's plugin takes the place of the built-in session store", async () => {
  const store = { list: () => [{ id: 'elsewhere' }] }
  const { host } = await testHost([
    { name: 'store', provide: ['sessions'], apply: (ctx) => provide(ctx, 'sessions', store) },
  ])
  expect(host.sessions.list()).toEqual([{ id: 'elsewhere' }])
})

test("a child's plugins stop before the parent's service closes, and restart when it returns", async () => {
  const log = []
  const parent = await boot([database(log, 'one')])
  const child = await boot([reader(log)], parent.ctx)
  await parent.remove('database')
  expect(log).toEqual(['start on one', 'stop on one', 'close one'])
  expect(child.waiting()).toEqual([{ plugin: 'reader', services: ['db'] }])
  await parent.add(database(log, 'two'))
  await vi.waitFor(() => expect(log.at(-1)).toBe('start on two'))
  await child.close()
  expect([log.at(-1), parent.ctx.registry.size]).toEqual(['stop on two', 1])
})

test("what an agent's plugin adds to a service of the host goes with that plugin", async () => {
  const { host } = await testHost()
  const provider = { name: 'mine', inject: ['models'], apply: (ctx) => void ctx.models.add({ name: 'mine' }) }
  const child = await boot([provider], host)
  expect(host.models.get('mine')).toEqual({ name: 'mine' })
  await child.remove('mine')
  expect(host.models.get('mine')).toBeUndefined()
})
