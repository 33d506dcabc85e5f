import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { beforeEach, expect, test, vi } from 'vitest'
import { call, on, project, systemOf, toolsOf } from '../support/cli.js'
import { hasBubblewrap, needs } from '../support/machine.js'
import { modelServer } from '../support/model-server.js'
import { scriptedRun } from '../support/scripted-run.js'

const program = (code) => call('run_code', { code })
const ptc = (codes, options) => scriptedRun('ptc', codes.map(program), options)

beforeEach((context) => needs(context, 'bubblewrap', hasBubblewrap))

test('a program calls tools through the ordinary path, and the model sees only its result', async () => {
  const long = 'line\n'.repeat(30_000)
  const { server, results, read, events } = await ptc(
    [
      `const paths: string[] = (await tools.glob({ pattern: '*.txt' })).split('\\n')
       const texts = await Promise.all(paths.map((path) => tools.read({ path })))
       for (const [i, path] of paths.entries()) await tools.write({ path, content: texts[i].toUpperCase() })
       console.log('changed', paths)
       await tools.bash({ command: 'cat a.txt' })`,
    ],
    { files: { 'a.txt': 'one', 'empty.txt': '', 'long.txt': long } },
  )
  const [first] = server.requests
  expect(toolsOf(first)).toEqual(['run_code'])
  expect(first.tools[0].function.parameters.required).toEqual(['code'])
  expect(systemOf(first)).toMatch(/edit\(input: \{.*path: string; old_string: string;.* replace_all\?: boolean \}\)/)
  expect(results).toEqual(['changed ["a.txt","empty.txt","long.txt"]\nONE'])
  expect([read('empty.txt'), read('long.txt') === long.toUpperCase()]).toEqual(['', true])
  const logged = (await events()).filter(({ type }) => type === 'code/call').map(({ data }) => data.call.name)
  expect(logged).toEqual(['glob', 'read', 'read', 'read', 'write', 'write', 'write', 'bash'])
})

test('programs as models write them give their result', async () => {
  const cases = {
    '1 + 1': '2',
    'return { a: new Set([1]) }': '{"a":[1]}',
    "if (false) return 'early'\n'late' // the end": 'late',
    "try { await tools.read({ path: 'none' }) } catch { 'caught' }": 'caught\n[1 call of 1 failed]',
    'async function main() { return 7 }\nmain();': '7',
    '```ts\nconst n: number = 3\nn\n```': '3',
    "const tools = 'mine'; tools": 'mine',
    "tools.write({ path: 'a', content: 'x' }); tools.read({ path: 'a' }).then(console.log); 0": '0',
    "await tools.bash({ command: 'true' })": '(an empty string)',
  }
  const { results } = await ptc(Object.keys(cases))
  expect(results).toEqual(Object.values(cases).map((text) => (text === '0' ? 'x\n0' : text)))
})

test('each of the five errors is explained, and counted', async () => {
  const replies = [
    call('bash', { command: 'touch made' }),
    call('run_code', { program: '1' }),
    program('const a = 1\nconst b = ('),
    program("await tools.write({ path: 'a', content: 'x' })\nawait tools.read({ file: 'a' })"),
    program("const text = await tools.read({ path: 'a' })"),
    program("await read('a')"),
    call('made_up', {}),
  ]
  const { results, folder, json, pawl } = await scriptedRun('ptc', replies)
  expect(results[0]).toMatch(/^Not run.*\nawait tools\.bash\(\{"command":"touch made"\}\)$/)
  expect(existsSync(join(folder, 'made'))).toBe(false)
  expect(results[1]).toContain('the one argument "code"')
  expect(results[2]).toMatch(/^SyntaxError.*\nAt line 2: const b = \(\nNothing was run/)
  expect(results[3]).toMatch(/At line 2: await tools\.read.*\nThe signature is tools\.read\(input: \{.*path: string/)
  expect(results[3]).toMatch(/It made 2 calls:\n- write\(.*Wrote 1 byte/)
  expect(results[4]).toMatch(/nothing was returned.*\nIt made 1 call:\n- read\(\{"path":"a"\}\) -> x/)
  expect(results[5]).toMatch(/'read' is not defined.*The signature is tools\.read\(/s)
  expect(results[6]).toMatch(/There is no tool "made_up".*It can call: .*tools\.bash, /)
  const [{ faults, calls, codeCalls }] = (await json('sessions', 'stats')).value
  expect([calls, codeCalls, ...Object.values(faults).map(({ count }) => count)]).toEqual([7, 3, 2, 1, 1, 2, 1])
  expect((await pawl('sessions', 'stats')).stdout).toMatch(/runtime-error +2 +1/)
})

test('after repeated failures, and only then, the tools are offered directly, also on a resume', async () => {
  const files = { 'h/harness.yaml': 'extends: ptc\nptc: { fallbackAfter: 2 }' }
  const direct = call('bash', { command: 'echo hi' })
  const { server, results, json, id } = await scriptedRun('h', [direct, program('1'), direct, program('('), direct], {
    files,
  })
  await json('run', 'more', '--resume', id, on(server))
  expect(server.requests.map((body) => toolsOf(body).includes('bash'))).toEqual([
    false,
    false,
    false,
    false,
    true,
    true,
    true,
  ])
  expect(results.at(-1)).toBe('hi\n')
})

test("a program's calls meet permissions and policies", async () => {
  const files = {
    'h/harness.yaml': 'extends: ptc\npolicies: { stuck: { when: repeated-call, say: Enough., refuse: true } }',
  }
  const codes = ["await tools.write({ path: 'a', content: '' })", "for (;;) await tools.glob({ pattern: '*' })"]
  const { results } = await scriptedRun('h', codes.map(program), { files, flags: ['--permissions', 'read-only'] })
  expect(results).toEqual([expect.stringMatching(/read-only/), expect.stringMatching(/Not run: Enough.*3 calls/s)])
})

test('cancelling stops the running call, and those behind it never start', async () => {
  const user = project()
  const code = "tools.bash({ command: 'touch began; sleep 60' }); await tools.write({ path: 'after', content: '' })"
  const server = await modelServer(() => program(code))
  const { child, done } = user.start('run', 'go', '--harness', 'ptc', on(server))
  await vi.waitFor(() => expect(existsSync(join(user.folder, 'began'))).toBe(true), 60_000)
  child.kill('SIGINT')
  expect((await done).code).toBe(130)
  expect(existsSync(join(user.folder, 'after'))).toBe(false)
})

test('hostile programs each end in a clear error, and the host goes on', async () => {
  const cases = {
    'while (true) {}': /computed for over 5000 ms/,
    'const all = []; for (;;) try { all.push(new Uint8Array(2 ** 24)) } catch {}': /over 128 MB of memory/,
    "let s = 'x'; for (;;) s = [s, s].join('')": /memory|too long/,
    "for (;;) console.log('x'.repeat(10000))": /put out over 8,000,000/,
    "'x'.repeat(2e7)": /put out over 8,000,000/,
    'const f = () => f() + 1; f()': /stack overflow/,
    "JSON.parse('['.repeat(1e6))": /stack overflow|broke its interpreter/,
    'await new Promise(() => {})': /nothing can resolve/,
    "for (let i = 0; i < 1e4; i++) tools.glob({ pattern: '*' })": /over 5,000 calls/,
    "import fs from 'node:fs'\nfs.readFileSync('/etc/passwd')": /"node:fs" cannot be imported/,
    "await import('node:child_process')": /cannot be imported/,
    'process.env.SECRET': /'process' is not defined/,
    "tools.read.constructor('return process')()": /'process' is not defined/,
    "await tools.read({ path: '/etc/passwd' })": /outside the work/,
    "await tools.run_code({ code: '1' })": /cannot run another/,
    "__send('{'); 1": /not understood/,
    "'alive'": /^alive$/,
  }
  const { results, status } = await ptc(Object.keys(cases), { env: { SECRET: 'hidden-value' } })
  expect(results.map((text) => text.slice(-600))).toEqual(
    Object.values(cases).map((pattern) => expect.stringMatching(pattern)),
  )
  expect(status).toBe('completed')
})
