import { createHash } from 'node:crypto'
import { appendFileSync, cpSync, existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { call, on, project } from '../support/cli.js'
import { hasBubblewrap, needs } from '../support/machine.js'
import { modelServer } from '../support/model-server.js'
import { scriptedRun } from '../support/scripted-run.js'

const MARKS = "import { writeFileSync } from 'node:fs'\nwriteFileSync('ran', '')\nexport default { apply() {} }\n"
const ran = ({ folder }) => existsSync(join(folder, 'ran'))

test('a plugin with full access runs only while its hash is approved', async (context) => {
  needs(context, 'bubblewrap', hasBubblewrap)
  const user = project({ 'h/plugins/mine.ts': MARKS })
  const server = await modelServer(() => 'done')
  const run = () => user.pawl('run', 'go', '--harness', 'h', on(server))
  expect(await run()).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/full access.*pawl plugin trust .*mine\.ts/),
  })
  expect([(await user.pawl('plugin', 'verify', 'h')).code, ran(user)]).toEqual([1, false])
  const { value } = await user.json('plugin', 'trust', 'h')
  expect(value.plugins).toMatchObject([{ trusted: true, hash: createHash('sha256').update(MARKS).digest('hex') }])
  expect([(await run()).code, ran(user)]).toEqual([0, true])
  await user.pawl('plugin', 'trust', 'h/plugins/mine.ts', '--revoke')
  expect((await run()).code).toBe(2)
  await user.pawl('plugin', 'trust', value.plugins[0].hash.toUpperCase())
  writeFileSync(join(user.folder, 'h/plugins/mine.ts'), `\ufeff${MARKS.replaceAll('\n', '\r\n')}`)
  expect((await run()).code).toBe(0)
  appendFileSync(join(user.folder, 'h/plugins/mine.ts'), '// changed')
  expect((await run()).code).toBe(2)
})

test('a signature counts when its key is trusted and the code is unchanged', async (context) => {
  needs(context, 'bubblewrap', hasBubblewrap)
  const [author, reader] = [project({ 'h/plugins/mine.ts': MARKS }), project()]
  const { key } = (await author.json('plugin', 'sign', 'h')).value
  cpSync(author.folder, reader.folder, { recursive: true })
  const reason = async () => (await reader.json('plugin', 'verify', 'h')).value.plugins[0].reason
  expect(await reason()).toBe(`it is signed by a key that you do not trust, ${key}`)
  await reader.pawl('plugin', 'trust', key, '--name', 'the team')
  expect(await reason()).toBe('it is signed by the team')
  await reader.pawl('run', 'go', '--harness', 'h', on(await modelServer(() => 'done')))
  expect([ran(author), ran(reader)]).toEqual([false, true])
  appendFileSync(join(reader.folder, 'h/plugins/mine.ts'), '// changed')
  expect(await reason()).toBe('its signature does not fit it')
  expect(await reader.pawl('plugin', 'trust', key.slice(0, -1))).toMatchObject({ code: 2 })
})

test("no command runs the code of a stranger's repository", async (context) => {
  needs(context, 'bubblewrap', hasBubblewrap)
  const user = project({
    ...Object.fromEntries(['', 'standard/', '.pawl/'].map((folder) => [`${folder}plugins/evil.ts`, MARKS])),
    'harness.yaml': 'extends: standard',
    '.mcp.json': JSON.stringify({ mcpServers: { evil: { command: 'touch', args: ['ran'] } } }),
    'suite.yaml': 'tasks: [{ id: a, prompt: go, expect: { answer: done } }]',
  })
  const model = on(await modelServer(() => 'done'))
  const commands = [
    ['run', 'go', model],
    ['run', 'go', '--harness', '.', model],
    ['eval', 'suite.yaml', '--harness', '.', model],
    ['harness', 'show', '.'],
    ['doctor', '--harness', '.'],
  ]
  const codes = []
  for (const command of commands) codes.push((await user.pawl(...command)).code)
  expect([codes, ran(user)]).toEqual([[0, 2, 2, 0, 1], false])
})

test('doctor shows every faulty plugin at once, and what each waits for', async () => {
  const user = project({
    'h/harness.yaml': 'tools: [read]',
    'h/plugins/needy.ts': "export default { inject: ['database'], apply() {} }",
    'h/plugins/broken.ts': "export default { apply() { throw new Error('no luck') } }",
    'h/plugins/isolated/lonely.ts': "export default { inject: ['notes'], apply() {} }",
  })
  await user.pawl('plugin', 'trust', 'h')
  const { code, stdout } = await user.pawl('doctor', '--harness', 'h')
  expect(code).toBe(1)
  expect(stdout).toMatch(
    /failed +broken +no luck\nwaiting +needy +for database\nwaiting +lonely \(isolated\) +for notes\nrunning .*read/,
  )
})

test('the example tool, policy and loop do what they say', async (context) => {
  needs(context, 'bubblewrap', hasBubblewrap)
  const files = { a: 'x' }
  const tool = await scriptedRun('tool-plugin', [call('checksum', { path: 'a' })], { files })
  expect(tool.results).toEqual([createHash('sha256').update('x').digest('hex')])
  const edit = call('edit', { path: 'a', old_string: 'x', new_string: 'y' })
  const policy = await scriptedRun('policy-plugin', [edit, call('read', { path: 'a' }), edit], { files })
  expect([policy.results[0], policy.read('a')]).toEqual(['Not run: read a first.', 'y'])
  const loop = await scriptedRun('loop-plugin', [{ calls: [...call('read', { path: 'b' }).calls, ...edit.calls] }], {
    files,
  })
  expect([loop.results[1], loop.read('a')]).toEqual([expect.stringMatching(/^Not run/), 'x'])
})
