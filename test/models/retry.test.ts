import fc from 'fast-check'
import { expect, test } from 'vitest'
import { seededRandom } from '../../src/kernel/random.js'
import { ModelError } from '../../src/models/model.js'
import { generateWithRetries, waitAfter } from '../../src/models/retry.js'

/** A model that throws the given errors in turn, and then replies. */
function failing(...errors) {
  const model = {
    attempts: 0,
    async generate() {
      const error = errors[model.attempts++]
      if (error) throw error
      return { content: 'done' }
    },
  }
  return model
}

const run = (model, options = {}) =>
  generateWithRetries(model, {}, { signal: new AbortController().signal, ...options })

test('a busy model is asked again after the wait that it names, and each retry is announced', async () => {
  const error = new ModelError('busy', 'Busy.', 3)
  const notices = []
  const reply = await run(failing(error, error), { onRetry: (notice) => notices.push(notice) })
  expect(reply.content).toBe('done')
  expect(notices).toEqual([1, 2].map((attempt) => ({ attempt, waitMs: 3, error })))
})

test.each([
  ['busy', 5],
  ['unreachable', 3],
])('a model that stays %s gets %i attempts', async (failure, attempts) => {
  const model = failing(...Array(9).fill(new ModelError(failure, 'No.', 0)))
  await expect(run(model)).rejects.toMatchObject({ failure, message: `No. Gave up after ${attempts} attempts.` })
  expect(model.attempts).toBe(attempts)
})

test.each([
  new ModelError('denied', 'Overloaded, try again.'),
  new ModelError('rejected', 'Rate limit.'),
  new ModelError('overflow', 'Too long.'),
  new TypeError('A bug.'),
])('"$message" is passed on at once, whatever its words suggest', async (error) => {
  await expect(run(failing(error))).rejects.toBe(error)
})

test('a wait beyond the cap fails at once and names both', async () => {
  await expect(run(failing(new ModelError('busy', 'Busy.', 3_600_000)))).rejects.toMatchObject({
    failure: 'busy',
    message: expect.stringMatching(/3600 s.*120 s/),
  })
})

test("an abort ends the wait with the signal's reason", async () => {
  const controller = new AbortController()
  const reason = new Error('Stop.')
  const model = failing(new ModelError('busy', 'Busy.', 120_000))
  const onRetry = () => setImmediate(() => controller.abort(reason))
  await expect(run(model, { signal: controller.signal, onRetry })).rejects.toBe(reason)
  expect(model.attempts).toBe(1)
})

test.each([
  ['busy', [1, 2, 3, 4], 5600, 9400],
  ['unreachable', [1, 2], 900, 1500],
])('the waits for a model that is %s grow, vary, and have a bounded sum', (failure, attempts, least, most) => {
  const totals = new Set()
  const property = fc.property(fc.integer(), (seed) => {
    const random = seededRandom(seed)
    const waits = attempts.map((attempt) => waitAfter(new ModelError(failure, ''), attempt, random))
    const total = waits.reduce((sum, wait) => sum + wait)
    totals.add(total)
    expect(waits).toEqual(waits.toSorted((a, b) => a - b))
    return total >= least && total <= most
  })
  fc.assert(property, { seed: 1 })
  expect(totals.size).toBeGreaterThan(20)
})
