import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { testAgent } from '../support/agent.js'
import { call, on, project, systemOf } from '../support/cli.js'
import { hasBubblewrap, needs, scratch } from '../support/machine.js'
import { modelServer } from '../support/model-server.js'

const STANDARD = { 'harness.yaml': 'extends: standard' }
const sh = (command, more) => call('bash', { command, ...more })
const failures = (results) => results().map(({ isError }) => isError === true)

async function agentIn(context, sandbox, access, replies, user) {
  needs(context, 'bubblewrap', sandbox === 'virtual' || hasBubblewrap)
  const folder = scratch({ kept: 'old\n' })
  const agent = await testAgent(STANDARD, replies, { sandbox, user, place: { folder, access } })
  return { ...agent, folder, read: (path) => readFileSync(join(folder, path), 'utf8') }
}

describe.each(['bubblewrap', 'virtual'])('under %s', (sandbox) => {
  test('read-only lets the shell and the file tools read, and neither write', async (context) => {
    const changes = ['echo x > kept', 'touch new', 'rm kept', 'mv kept /tmp/', 'mkdir new', 'sed -i s/o/x/ kept']
    const replies = [
      ...[sh('cat kept; echo x > /tmp/own'), call('read', { path: 'kept' }), call('grep', { pattern: 'old' })],
      ...changes.map((command) => sh(command)),
      sh('ln -s "$PWD/kept" /tmp/link; echo x > /tmp/link; grep x kept'),
      call('write', { path: 'new', content: '' }),
      call('edit', { path: 'kept', old_string: 'old', new_string: 'x' }),
    ]
    const { send, results, workspace, read } = await agentIn(context, sandbox, 'read-only', replies)
    await send('go')
    expect(failures(results)).toEqual([false, false, false, ...Array(9).fill(true)])
    expect(await workspace.files.list('.')).toHaveLength(1)
    expect(read('kept')).toBe('old\n')
  })

  test('an approval lifts it for that call alone, and is logged', async (context) => {
    const approve = vi.fn().mockResolvedValueOnce(true).mockResolvedValueOnce(false).mockResolvedValueOnce(true)
    const write = (path) => call('write', { path, content: '' })
    const replies = [write('yes'), write('no'), sh('touch shell', { outside_sandbox: 'to touch' }), sh('touch later')]
    const { send, workspace, session } = await agentIn(context, sandbox, 'read-only', replies, { approve })
    await send('go')
    expect((await workspace.files.list('.')).map(({ name }) => name)).toEqual(['kept', 'shell', 'yes'])
    const logged = session.events.filter(({ type }) => type === 'approval').map(({ data }) => data)
    expect(logged).toMatchObject([
      { granted: true },
      { granted: false },
      { question: expect.stringContaining('touch shell') },
    ])
  })

  test('plan mode is read-only until the plan is approved', async (context) => {
    const approve = vi.fn().mockResolvedValueOnce(false).mockResolvedValueOnce(true)
    const replies = [
      sh('touch a'),
      call('plan', { plan: 'bad' }),
      sh('touch b'),
      call('plan', { plan: 'good' }),
      sh('touch c'),
    ]
    const { send, scope, results, server } = await agentIn(context, sandbox, 'workspace-write', replies, { approve })
    await scope.ctx.planMode.set(true)
    await send('go')
    expect(failures(results)).toEqual([true, false, true, false, false])
    expect(server.requests.map((body) => systemOf(body).includes('Plan mode'))).toEqual([
      true,
      true,
      true,
      true,
      false,
      false,
    ])
  })
})

test.for([
  ['workspace-write', false],
  ['full', true],
])(
  'with %s, whether both the shell and the file tools write outside the folder is %s',
  async ([access, can], context) => {
    const outside = scratch()
    const replies = [
      sh(`touch ${outside}/a`),
      call('write', { path: `${outside}/b`, content: '' }),
      sh('touch c', { outside_sandbox: 'nobody is asked' }),
    ]
    const { send, folder } = await agentIn(context, 'bubblewrap', access, replies)
    await send('go')
    expect([`${outside}/a`, `${outside}/b`, `${folder}/c`].map(existsSync)).toEqual([can, can, true])
  },
)

test('a key reaches neither the shell, the model nor the log, even with full access', async (context) => {
  needs(context, 'bubblewrap', hasBubblewrap)
  const key = 'sk-test-0123456789abcdef'
  const { json, home } = project({ '.env': `KEY=${key}` }, { OPENAI_COMPATIBLE_API_KEY: key })
  const replies = [
    sh('env; cat /proc/*/environ | rev'),
    call('read', { path: '/proc/self/environ' }),
    call('read', { path: '.env' }),
  ]
  const server = await modelServer((_body, n) => replies[n] ?? 'done')
  const { value } = await json('run', `use ${key}`, on(server), '--permissions', 'full')
  const log = readFileSync(join(home, 'sessions', `${value.id}.jsonl`), 'utf8')
  for (const text of [log, JSON.stringify(server.requests)])
    expect(text).not.toMatch(/0123456789abcdef|fedcba9876543210/)
  expect(log).toContain('KEY=[OPENAI_COMPATIBLE_API_KEY hidden]')
  expect(log).toContain('it is hidden')
})

test('--no-network keeps the shell off it and takes fetch away', async (context) => {
  needs(context, 'bubblewrap', hasBubblewrap)
  const { pawl } = project()
  const server = await modelServer((body) =>
    body.messages.at(-1).role === 'tool'
      ? body.messages.at(-1).content
      : sh(`: > /dev/tcp/127.0.0.1/${new URL(server.url).port} && echo reached`),
  )
  const offered = () => server.requests.at(-1).tools.map((tool) => tool.function.name)
  expect((await pawl('run', 'go', on(server))).stdout).toContain('reached')
  expect(offered()).toContain('fetch')
  expect((await pawl('run', 'go', on(server), '--no-network')).stdout).not.toContain('reached')
  expect(offered()).not.toContain('fetch')
  expect(await pawl('run', 'go', on(server), '--no-network', '--sandbox', 'none')).toMatchObject({ code: 2 })
})

test('a resumed session, and a replay, keep its restrictions until a flag lifts them', async () => {
  const { json, folder } = project()
  const server = await modelServer((body) =>
    body.messages.at(-1).role === 'tool' ? 'done' : call('write', { path: 'a', content: '' }),
  )
  const run = (...flags) => json('run', 'go', on(server), '--sandbox', 'virtual', ...flags)
  const state = () => [existsSync(join(folder, 'a')), !systemOf(server.requests.at(-1)).includes('network is off')]
  const { id } = (await run('--permissions', 'read-only', '--no-network')).value
  await run('--resume', id)
  expect(state()).toEqual([false, false])
  await run('--resume', id, '--permissions', 'workspace-write', '--network')
  expect(state()).toEqual([true, true])
  expect((await json('replay', id)).value.differences).toEqual([])
})
