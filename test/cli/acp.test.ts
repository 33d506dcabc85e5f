import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { call, project } from '../support/cli.js'
import { AGENT, editor } from '../support/editor.js'
import { modelServer } from '../support/model-server.js'

test('an editor prompts, approves, sees the diff and the plan, and loads the session again', async () => {
  const user = project()
  const replies = [
    call('todo', { items: [{ text: 'write', status: 'pending' }] }),
    call('write', { path: 'a', content: 'x' }),
    'All done',
  ]
  const server = await modelServer((_body, n) => replies[n] ?? 'again')
  const first = await editor(user, server)
  const place = { cwd: user.folder, mcpServers: [] }
  const { sessionId } = await first.agent.request(AGENT.session.new, place)
  await first.agent.request(AGENT.session.setMode, { sessionId, modeId: 'read-only' })
  expect(await first.prompt(sessionId, 'write a')).toEqual({ stopReason: 'end_turn' })
  expect([user.read('a'), first.asked]).toMatchObject(['x', [{ toolCallId: 'call_1_0' }]])
  expect(first.updates).toMatchObject([
    ...[
      { sessionUpdate: 'tool_call' },
      { status: 'in_progress' },
      { entries: [{ content: 'write' }] },
      { status: 'completed' },
    ],
    { kind: 'edit', content: [{ type: 'diff', path: join(user.folder, 'a'), newText: 'x' }] },
    ...[
      { status: 'in_progress' },
      { status: 'completed' },
      { content: { text: 'All ' } },
      { content: { text: 'done' } },
    ],
  ])
  expect(await first.quit()).toEqual([0, null])
  expect((await user.json('sessions', 'list')).value).toMatchObject([{ id: sessionId, title: 'write a' }])

  const second = await editor(user, server)
  await second.agent.request(AGENT.session.load, { ...place, sessionId })
  expect([second.updates[0].content.text, second.updates.at(-1).content.text]).toEqual(['write a', 'All done'])
  expect(await second.prompt(sessionId, 'more')).toEqual({ stopReason: 'end_turn' })
})

test('a turn can be cancelled, and a failure says its cause', async () => {
  const user = project()
  const server = await modelServer((_body, n) => (n === 0 ? { hang: true } : { status: 401 }))
  const { agent, prompt } = await editor(user, server)
  const { sessionId } = await agent.request(AGENT.session.new, { cwd: user.folder, mcpServers: [] })
  const turn = prompt(sessionId, 'wait')
  await vi.waitFor(() => expect(server.requests).toHaveLength(1), 30_000)
  await agent.notify(AGENT.session.cancel, { sessionId })
  expect(await turn).toEqual({ stopReason: 'cancelled' })
  await expect(prompt(sessionId, 'fail')).rejects.toThrow(/401/)
  await expect(agent.request(AGENT.session.new, { cwd: join(user.folder, 'no'), mcpServers: [] })).rejects.toThrow(
    /not a folder/,
  )
})
