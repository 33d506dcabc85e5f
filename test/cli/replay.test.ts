import { execSync, spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { call, on, project } from '../support/cli.js'
import { needs } from '../support/machine.js'
import { modelServer } from '../support/model-server.js'

test('a replay runs on a copy, through sub-agents and turns, and reports what another harness changes', async (context) => {
  needs(context, 'git', spawnSync('git', ['--version']).status === 0)
  const guarded = 'extends: standard\npolicies: {stop: {when: repeated-call, count: 2, say: Enough., refuse: true}}'
  const { json, pawl, folder, read } = project({ log: 'a\n', 'guarded/harness.yaml': guarded })
  execSync('git init -q && git add . && git -c user.name=t -c user.email=t@example.invalid commit -qm start', {
    cwd: folder,
  })
  const append = call('bash', { command: `echo b >> ${folder}/log; cat log` })
  const replies = [
    append,
    append,
    call('delegate', { task: 'look' }),
    call('read', { path: 'log' }),
    'three lines',
    call('write', '{'),
  ]
  const server = await modelServer((_body, n) => replies[n] ?? 'done')
  const { id } = (await json('run', 'go', on(server), '--sandbox', 'virtual')).value
  await json('run', 'again', '--resume', id, on(server), '--sandbox', 'virtual')
  const requests = server.requests.length

  expect(await json('replay', id)).toMatchObject({ code: 0, value: { differences: [] } })
  const changed = await pawl('replay', id, '--harness', './guarded')
  expect(changed).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/turn 1, after reply 2.*\+Not run: Enough.*1 difference/s),
  })
  expect([read('log'), server.requests.length]).toEqual(['a\nb\nb\n', requests])
})

test("a trial replays from its task's files, overflows and summaries included", async () => {
  const suite = 'sandbox: virtual\ntasks: [{id: t, prompt: go, files: {a: text}, expect: {answer: done}}]'
  const { json, pawl } = project({ 'suite.yaml': suite })
  const talk = { ...call('read', { path: 'a' }), text: 'word '.repeat(800) }
  const overflow = { status: 400, body: { error: { message: 'maximum context length is 9' } } }
  const server = await modelServer((body, n) => (!body.tools ? 'notes' : n === 6 ? overflow : n < 9 ? talk : 'done'))
  await json('eval', 'suite.yaml', on(server))
  expect(server.requests.filter(({ tools }) => !tools).length).toBeGreaterThan(0)
  const [{ id }] = (await json('sessions', 'list', '--kind', 'trial')).value
  expect(await pawl('replay', id)).toMatchObject({ code: 2, stderr: expect.stringContaining('--suite') })
  expect((await json('replay', id, '--suite', 'suite.yaml')).value.differences).toEqual([])
})
