// What a trial costs beside the model, in Pawl and in Inspect, against one scripted server. Linux only.
// Usage: npm run bench:eval -- [trials]
import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { packagePath, writeWhole } from '../../src/kernel/files.js'
import { peakMegabytes } from '../memory.js'
import { type ScriptedCall, scriptedServer } from '../scripted-server.js'
import { countAndSeed, printHeader, printRow } from '../table.js'

const TEXT = 'some text'
const REPLIES: ScriptedCall[][] = [
  [{ name: 'read', arguments: { path: 'in.txt' } }],
  [{ name: 'write', arguments: { path: 'out.txt', content: TEXT } }],
  [],
]

interface Load {
  trials: number
  concurrency: number
  replyMs?: number
  /** By default one with the two tools that Inspect gets. */
  harness?: string
}

const [trials] = countAndSeed(1000, 'npm run bench:eval -- [trials]')
const venv = packagePath('node_modules/.cache/pawl-inspect')
const python = process.env.PYTHON ?? join(venv, 'bin/python')
if (!process.env.PYTHON && !existsSync(join(venv, 'bin/inspect'))) {
  execFileSync('python3', ['-m', 'venv', venv])
  execFileSync(python, ['-m', 'pip', 'install', '-qr', packagePath('bench/eval/requirements.txt')], {
    stdio: [0, 2, 2],
  })
}

function pawl({ trials, concurrency, harness = './two-tools' }: Load, url: string, folder: string): string[] {
  const tasks = Array.from({ length: trials }, (_, n) => ({
    prompt: `Copy ${n}.`,
    files: { 'in.txt': TEXT },
    expect: { files: { 'out.txt': TEXT } },
  }))
  writeFileSync(join(folder, 'suite.jsonl'), tasks.map((task) => JSON.stringify(task)).join('\n'))
  writeWhole(join(folder, 'two-tools/harness.yaml'), 'tools: [read, write]')
  const flags = `--json --harness ${harness} --sandbox bubblewrap --concurrency ${concurrency} --model openai-compatible/scripted --base-url ${url}`
  return [process.execPath, packagePath('dist/cli/main.js'), 'eval', 'suite.jsonl', ...flags.split(' ')]
}

function inspect({ trials, concurrency }: Load, url: string): string[] {
  return [python, packagePath('bench/eval/inspect_copy.py'), String(trials), String(concurrency), url]
}

/** The time runs from the first request to the last reply, which leaves out the start and the report. */
async function measure(runner: typeof pawl, load: Load): Promise<{ ms: number; wholeMs: number; megabytes: number }> {
  const folder = mkdtempSync(join(tmpdir(), 'pawl-eval-'))
  mkdirSync(join(folder, 'home'))
  let [requests, first, last, megabytes] = [0, 0, 0, 0]
  const server = await scriptedServer(async (body) => {
    first ||= performance.now()
    if (++requests === load.trials * REPLIES.length) megabytes = peakMegabytes(child.pid ?? 0)
    if (load.replyMs) await sleep(load.replyMs)
    last = performance.now()
    return REPLIES[body.split(/"role": ?"tool"/).length - 1] ?? []
  })
  const [program = '', ...args] = runner(load, server.url, folder)
  const env = { PATH: process.env.PATH, HOME: join(folder, 'home'), BENCH_API_KEY: 'none' }
  const started = performance.now()
  const child = spawn(program, args, { cwd: folder, env })
  const [[code], stdout, stderr] = await Promise.all([once(child, 'exit'), text(child.stdout), text(child.stderr)])
  const wholeMs = performance.now() - started
  assert.deepEqual([code, requests], [0, load.trials * REPLIES.length], stderr.slice(-2000))
  if (runner === pawl) assert.equal(JSON.parse(stdout).results[0].passed, load.trials)
  server.close()
  rmSync(folder, { recursive: true })
  return { ms: last - first, wholeMs, megabytes }
}

async function sideBySide(name: string, load: Load, figure: (ms: number) => number): Promise<void> {
  const own = figure((await measure(pawl, load)).ms)
  const peer = figure((await measure(inspect, load)).ms)
  const standard = figure((await measure(pawl, { ...load, harness: 'standard' })).ms)
  printRow(name, own.toFixed(1), peer.toFixed(1), (own / peer).toFixed(2), standard.toFixed(1))
}

printHeader('', 'Pawl', 'Inspect', 'Ratio', 'Pawl with standard')
await sideBySide(`Time a trial, 4 at once, over ${trials}, ms`, { trials, concurrency: 4 }, (ms) => ms / trials)
const waves = Math.ceil(trials / 100)
const slow = { trials: 64 * waves, concurrency: 64, replyMs: 1000 }
const idealMs = waves * REPLIES.length * slow.replyMs
await sideBySide(`Share of the ideal rate, 64 at once, over ${slow.trials}, %`, slow, (ms) => (100 * idealMs) / ms)

console.log()
printHeader('Trials, 16 at once', 'Whole command, s', 'Peak memory, MB')
for (const count of [trials, trials * 10]) {
  const { wholeMs, megabytes } = await measure(pawl, { trials: count, concurrency: 16 })
  printRow(String(count), (wholeMs / 1000).toFixed(1), megabytes.toFixed(0))
}
