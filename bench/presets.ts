// What a way of working costs, with a scripted model: one job under three presets, and 50 turns under two loops.
// Usage: npm run bench:presets
import assert from 'node:assert/strict'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { mountAgent, startHost } from '../src/index.js'
import { type ScriptedCall, scriptedServer } from './scripted-server.js'
import { printHeader, printRow } from './table.js'

const TURNS = 50
const PATHS = Array.from({ length: 20 }, (_, n) => `src/part-${n}.ts`)
const versionLine = (n: number): string => `export const version = ${n}`
const contentOf = (version: number): string =>
  `${versionLine(version)}\n${Array.from({ length: 60 }, (_, n) => `export const limit${n} = ${n} * 60_000\n`).join('')}`

const call = (name: string, input: object): ScriptedCall => ({ name, arguments: input })
const read = (path: string): ScriptedCall => call('read', { path })
const edit = (path: string, from: number): ScriptedCall =>
  call('edit', { path, old_string: versionLine(from), new_string: versionLine(from + 1) })

const byHand = {
  minimal: [
    [call('bash', { command: 'ls src' })],
    PATHS.map((path) => call('editor', { command: 'view', path })),
    PATHS.map((path, n) =>
      call('editor', { command: 'str_replace', path, old_str: versionLine(n), new_str: versionLine(n + 1) }),
    ),
  ],
  standard: [[call('glob', { pattern: 'src/*.ts' })], PATHS.map(read), PATHS.map(edit)],
}
const LOOP = `for f in src/*.ts; do n=$(head -1 $f | cut -d' ' -f5); sed -i "1s/$n/$((n + 1))/" $f; done`
const PROGRAM = `for (const path of (await tools.glob({ pattern: 'src/*.ts' })).trim().split('\\n')) {
  const [line, n] = /version = (\\d+)/.exec(await tools.read({ path }))
  await tools.edit({ path, old_string: line, new_string: 'version = ' + (Number(n) + 1) })
}
'done'`

/** Code that changes many files is written after a look at one. */
const WAYS: [preset: string, way: string, replies: ScriptedCall[][]][] = [
  ...Object.entries(byHand).flatMap(([preset, replies]): typeof WAYS => [
    [preset, 'One call a reply', replies.flat().map((one) => [one])],
    [preset, '20 calls a reply', replies],
    [
      preset,
      'A shell loop',
      [[call('bash', { command: `ls src; cat ${PATHS[0]}` })], [call('bash', { command: LOOP })]],
    ],
  ]),
  [
    'ptc',
    'A program',
    [
      [call('run_code', { code: `await tools.bash({ command: 'ls src; cat ${PATHS[0]}' })` })],
      [call('run_code', { code: PROGRAM })],
    ],
  ],
]

const home = mkdtempSync(join(tmpdir(), 'pawl-presets-'))
const host = await startHost({ home, env: {} })
const { harnesses, models, sandboxes, sessions } = host.ctx
let queued: ScriptedCall[][] = []
let sizes: number[] = []
const server = await scriptedServer((body) => {
  sizes.push(Math.ceil(body.length / 4))
  return queued.shift() ?? []
})
// So large that nothing is compacted.
const model = await models.open('openai-compatible/scripted', { baseUrl: server.url, contextWindow: 1_000_000 })
const backend = await sandboxes.choose({ requested: 'virtual', needsShell: true })

/** Gives the tokens of each request, turn by turn, once it has seen that each file is at the right version. */
async function work(
  harness: string,
  turns: [string, ScriptedCall[][]][],
  raised: (file: number) => number,
): Promise<number[][]> {
  const workspace = await backend.open({ network: false, hidden: [] })
  for (const [n, path] of PATHS.entries()) await workspace.files.write(path, contentOf(n))
  const session = sessions.create({ kind: 'run', title: harness })
  const scope = await mountAgent(host.ctx, { harness: harnesses.load(harness), model, session, workspace })
  const measured: number[][] = []
  for (const [prompt, replies] of turns) {
    queued = [...replies]
    sizes = []
    assert.equal((await scope.ctx.agent.send(prompt)).status, 'completed')
    measured.push(sizes)
  }
  for (const [n, path] of PATHS.entries())
    assert.equal(Buffer.from(await workspace.files.read(path)).toString(), contentOf(n + raised(n)))
  await scope.close()
  await workspace.close()
  return measured
}

const shown = (count = 0): string => count.toLocaleString('en')
const total = (counts: number[]): string => shown(counts.reduce((sum, count) => sum + count, 0))

printHeader('Preset', 'Way', 'Requests', 'Tokens sent', 'Last request')
for (const [preset, way, replies] of WAYS) {
  const [requests = []] = await work(preset, [['Raise the version in each file of src by one.', replies]], () => 1)
  printRow(preset, way, shown(requests.length), total(requests), shown(requests.at(-1)))
}

const edits = Array.from({ length: TURNS }, (_, turn): [string, ScriptedCall[][]] => {
  const file = turn % PATHS.length
  const path = PATHS[file] as string
  return [`Raise the version in ${path} by one.`, [[read(path)], [edit(path, file + Math.floor(turn / PATHS.length))]]]
})
const MARKS = [1, 10, 25, TURNS]
console.log()
printHeader('Loop', ...MARKS.map((turn) => `Turn ${turn}`), 'Tokens sent')
for (const loop of ['default', 'slice']) {
  const folder = join(home, loop)
  mkdirSync(folder)
  writeFileSync(join(folder, 'harness.yaml'), `extends: standard\nloop: ${loop}\n`)
  const turns = await work(folder, edits, (file) => Math.ceil((TURNS - file) / PATHS.length))
  printRow(loop, ...MARKS.map((turn) => shown(turns[turn - 1]?.at(-1))), total(turns.flat()))
}
server.close()
await host.close()
rmSync(home, { recursive: true })
