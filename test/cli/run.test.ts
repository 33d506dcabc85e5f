import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { call, on, project } from '../support/cli.js'
import { hasBubblewrap, needs } from '../support/machine.js'
import { modelServer } from '../support/model-server.js'

const replying = (...replies) => modelServer((_body, n) => replies[n] ?? 'done')
const NO_SHELL = ['--harness', 'five-file-tools']

test('run works in the current folder, and its requests can be rebuilt', async (context) => {
  needs(context, 'bubblewrap', hasBubblewrap)
  const server = await replying(
    call('bash', { command: 'export N=7; env' }),
    call('bash', { command: 'echo $N >> a.txt' }),
    call('edit', { path: 'a.txt', old_string: 'one', new_string: 'two' }),
    'All done.',
  )
  const { pawl, json, read } = project({ 'a.txt': 'one\n' }, { OPENAI_API_KEY: 'sk-private' })
  expect(await pawl('run', 'Mend it', on(server))).toMatchObject({ code: 0, stdout: 'All done.\n' })
  expect(read('a.txt')).toBe('two\n7\n')
  expect(JSON.stringify(server.requests)).toMatch(/N=7/)
  expect(JSON.stringify(server.requests)).not.toContain('sk-private')

  const [{ id }] = (await json('sessions', 'list')).value
  const { model, system, tools, messages } = (await json('sessions', 'request', id, 4)).value
  const sent = server.requests[3]
  expect(model.id).toBe('openai-compatible/scripted')
  expect(tools).toEqual(sent.tools.map((tool) => tool.function))
  expect([system, ...messages.map(({ content }) => content)]).toEqual(sent.messages.map(({ content }) => content ?? ''))
  expect((await pawl('sessions', 'show', id)).stdout).toMatch(/Mend it.*echo \$N.*All done\./s)
  expect(await pawl('sessions', 'request', id, 5)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('4 requests'),
  })
})

test('a turn that hits its limit exits 1, and resumes with its harness, history and reasoning', async () => {
  const server = await replying({ reasoning: 'Look first.', ...call('list', {}) })
  const { json } = project()
  const first = await json('run', 'Start', NO_SHELL, '--max-steps', 1, on(server))
  expect(first).toMatchObject({ code: 1, value: { status: 'step-limit' } })
  const second = await json('run', 'Go on', '--resume', first.value.id, '--base-url', server.url)
  expect(second).toMatchObject({ code: 0, value: { id: first.value.id, answer: 'done' } })
  const [before, after] = server.requests
  expect(after.tools).toEqual(before.tools)
  expect(after.messages.slice(1)).toMatchObject([
    { content: 'Start' },
    { reasoning_content: 'Look first.' },
    { role: 'tool' },
    { content: 'Go on' },
  ])
})

test.each([
  ['SIGINT', 130, 'cancelled'],
  ['SIGKILL', null, 'crashed'],
])('after %s the finished work is kept, and one process at a time goes on', async (signal, code, status) => {
  const server = await replying(call('write', { path: 'a', content: 'kept' }), { hang: true })
  const { start, pawl, json, read } = project()
  const { child, done } = start('run', 'Start', NO_SHELL, on(server))
  await vi.waitFor(() => expect(server.requests).toHaveLength(2), 60_000)
  const [{ id }] = (await json('sessions', 'list')).value
  const resume = () => pawl('run', 'Go on', '--resume', id, on(server))
  expect(await resume()).toMatchObject({ code: 2, stderr: expect.stringContaining(`in use by process ${child.pid}`) })
  child.kill(signal)
  expect((await done).code).toBe(code)

  expect((await resume()).code).toBe(0)
  const endings = (await json('sessions', 'show', id)).value.events.filter(({ type }) => type === 'turn/end')
  expect(endings.map(({ data }) => data.status)).toEqual([status, 'completed'])
  expect(read('a')).toBe('kept')
})

test('with no sandbox the shell is refused with the remedy, unless the user opts out', async () => {
  const server = await replying(call('bash', { command: ': > made' }))
  const { pawl, folder } = project({}, { PATH: '/nonexistent' })
  const refused = await pawl('run', 'Go', on(server))
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringMatching(/bubblewrap.*--sandbox none/s) })
  expect([server.requests.length, existsSync(join(folder, 'made'))]).toEqual([0, false])

  const unguarded = project()
  expect((await unguarded.pawl('run', 'Go', '--sandbox', 'none', on(server))).code).toBe(0)
  expect(unguarded.read('made')).toBe('')
})
