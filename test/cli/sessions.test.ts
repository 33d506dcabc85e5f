import { appendFileSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { call, on, project, promptOf } from '../support/cli.js'
import { modelServer } from '../support/model-server.js'

/** A session of two turns, the first of which writes a file. */
async function twoTurns(env = {}) {
  const user = project({ 'brief/harness.yaml': 'extends: standard', 'brief/rules.md': 'Be brief.' }, env)
  const server = await modelServer((body, n) =>
    n === 0
      ? { ...call('write', { path: 'a.txt', content: 'Marmalade' }), usage: { input: 900, cached: 800, output: 7 } }
      : `did ${promptOf(body)}`,
  )
  const run = (...args) => user.json('run', ...args, on(server), '--sandbox', 'virtual')
  const { id } = (await run('one')).value
  await run('two', '--resume', id, '--harness', './brief')
  return { ...user, server, run, id }
}

test('a fork goes on from the end of a turn, names its origin, and leaves that as it was', async () => {
  const { json, pawl, run, id, server } = await twoTurns()
  const before = (await json('sessions', 'show', id)).value
  const fork = (await json('sessions', 'fork', id, '--turn', 1)).value
  const seq = before.events.find(({ type }) => type === 'turn/end').seq
  expect(fork.origin).toEqual({ session: id, seq })
  await run('three', '--resume', fork.id)
  const asked = server.requests.at(-1).messages.filter(({ role }) => role === 'user')
  expect(asked.map(({ content }) => content)).toEqual(['one', 'three'])
  expect((await json('sessions', 'show', fork.id)).value.events.slice(0, seq)).toEqual(before.events.slice(0, seq))
  expect((await json('sessions', 'show', id)).value).toEqual(before)
  const beyond = await pawl('sessions', 'fork', id, '--turn', 3)
  expect(beyond).toMatchObject({ code: 2, stderr: expect.stringContaining('has 2 finished turns') })
})

test('the timeline has each step, and the diff shows what changed between requests', async () => {
  const { json, pawl, id } = await twoTurns()
  expect((await json('sessions', 'timeline', id)).value).toMatchObject([
    { request: 1, turn: 1, usage: { input: 900, cached: 800 }, calls: [{ name: 'write' }] },
    { request: 2, turn: 1, calls: [], toolMs: 0 },
    { request: 3, turn: 2 },
  ])
  expect((await pawl('sessions', 'timeline', id)).stdout).toMatch(/900 +800 +7 +write: a.txt/)
  expect((await pawl('sessions', 'diff', `${id}:1`, id)).stdout).toMatch(/^\+Be brief\.$/m)
  expect((await pawl('sessions', 'diff', `${id}:1`, `${id}:2`)).stdout).toMatch(/are the same/)
})

test('search and list cover both stores, and a damaged session hides no other', async () => {
  const env = { PAWL_STORE: 'sqlite' }
  const { json, pawl, run, id, home } = await twoTurns(env)
  expect(existsSync(join(home, 'sessions'))).toBe(false)
  env.PAWL_STORE = 'jsonl'
  const other = (await run('other')).value.id
  expect((await run('three', '--resume', id)).code).toBe(0)
  appendFileSync(join(home, 'sessions', `${other}.jsonl`), 'junk\n')
  const listed = await json('sessions', 'list')
  expect(listed.value).toMatchObject([
    { id: other, status: 'unreadable' },
    { id, status: 'completed' },
  ])
  expect(listed.stderr).toContain('this line is damaged')
  expect((await json('sessions', 'search', 'marmalade')).value).toMatchObject([{ id, excerpt: 'Marmalade' }])
  expect((await json('sessions', 'search', '.*')).value).toEqual([])
  env.PAWL_STORE = 'paper'
  expect(await pawl('sessions', 'list')).toMatchObject({ code: 2, stderr: expect.stringContaining('jsonl or sqlite') })
})
