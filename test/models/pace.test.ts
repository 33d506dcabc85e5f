import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Link } from '../../src/eval/queue/link.js'
import { localLedger, Pacer, paced } from '../../src/models/pace.js'
import { call, on, project } from '../support/cli.js'
import { modelServer } from '../support/model-server.js'
import { redisServer } from '../support/redis.js'

test('booked spans never overlap, and leave no gap while anyone waits', async () => {
  const bookings = fc.array(fc.tuple(fc.nat(1000), fc.nat(1000)))
  const property = fc.asyncProperty(bookings, async (steps) => {
    let [now, end] = [0, 0]
    const ledger = localLedger(() => now)
    for (const [later, span] of steps) {
      now += later
      const start = now + (await ledger.book('a', span))
      expect(start).toBe(Math.max(now, end))
      end = start + span
    }
  })
  await fc.assert(property, { seed: 1 })
})

test('the ledger in Redis answers as the local one does', async (context) => {
  const link = await Link.open({ url: (await redisServer(context)).url, tell() {} }, new AbortController().signal)
  const HOUR = 3_600_000
  const steps = [
    ['book', 2],
    ['book', 3],
    ['book', -1],
    ['hold', 1],
    ['hold', 9],
    ['book', -20],
    ['book', 1],
    ['hold', 0],
  ]
  for (const ledger of [link.ledger, localLedger()]) {
    const taken = []
    for (const [way, hours] of steps) taken.push(Math.round((await ledger[way]('a', hours * HOUR)) / HOUR))
    expect(taken).toEqual([0, 2, 5, 4, 4, 9, 0, 1])
  }
  await link.close(Promise.resolve())
})

test('tokens are booked by estimate, and put right by the reply', async () => {
  const ledger = localLedger(() => 0)
  const reply = { usage: { input: 900, output: 100 } }
  const bare = { id: 'm', origin: '', generate: async () => reply }
  const model = paced(bare, new Pacer(bare, { ledger, rate: { tokens: 1000 } }))
  const names = []
  const { book } = ledger
  ledger.book = (name, ms) => names.push(name) && book(name, ms)
  const request = { system: 'x'.repeat(400), tools: [], messages: [] }
  await model.generate(request, { signal: new AbortController().signal })
  expect(await book(names[0], 0)).toBe(60_000)
  await expect(model.generate(request, { signal: AbortSignal.timeout(20) })).rejects.toThrow(/timeout/)
})

test('a trial whose time went on waiting for the limit is an error, and no score', async () => {
  const server = await modelServer(() => call('list', { path: '.' }))
  const { json } = project({
    'h/harness.yaml': 'tools: [list]\nlimits: { seconds: 3 }',
    'suite.csv': 'prompt,answer\na,b',
  })
  const { code, value, stderr } = await json(
    'eval',
    'suite.csv',
    '--harness',
    'h',
    '--requests-per-minute',
    1,
    on(server),
  )
  expect([code, value.results[0].errors, server.requests.length]).toEqual([3, 1, 1])
  expect(stderr).toContain('after waiting for the rate limit')
})
