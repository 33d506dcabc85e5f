// Pawl and pi in turn, against one scripted server that calls `echo hi` at each step. Linux only.
// Usage: npm run bench:overhead -- [steps] [rounds]
import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { packagePath } from '../src/kernel/files.js'
import { peakMegabytes } from './memory.js'
import { scriptedServer } from './scripted-server.js'
import { countAndSeed, median, printHeader, printRow } from './table.js'

const PI = '@earendil-works/pi-coding-agent@1.10.0'
const STARTS = 15
/** So large that neither compacts. */
const WINDOW = 10_000_000

const [steps, rounds] = countAndSeed(1000, 'npm run bench:overhead -- [steps] [rounds]', 3)
assert(process.versions.node.localeCompare('22.19', 'en', { numeric: true }) > 0, 'pi needs Node 22.19 or newer.')
const peers = packagePath('node_modules/.cache/pawl-peers')
const pi = join(peers, 'node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js')
if (!existsSync(pi)) execFileSync('npm', ['install', '--silent', '--prefix', peers, PI], { stdio: ['ignore', 2, 2] })

let script = (_body: string): string[] => []
const server = await scriptedServer((body) => script(body))
const scratch = mkdtempSync(join(tmpdir(), 'pawl-overhead-'))
const folder = join(scratch, 'folder')
mkdirSync(folder)
const provider = {
  baseUrl: server.url,
  api: 'openai-completions',
  apiKey: 'none',
  models: [{ id: 'scripted', contextWindow: WINDOW }],
}
writeFileSync(join(scratch, 'models.json'), JSON.stringify({ providers: { bench: provider } }))
const env = { PATH: process.env.PATH, HOME: scratch, PAWL_HOME: join(scratch, 'pawl'), PI_CODING_AGENT_DIR: scratch }

const AGENTS = {
  Pawl: [
    packagePath('dist/cli/main.js'),
    ...`run go --json --sandbox bubblewrap --max-steps ${steps + 1} --context-window ${WINDOW}`.split(' '),
    ...['--model', 'openai-compatible/scripted', '--base-url', server.url],
  ],
  pi: [pi, ...'--mode json --no-session --offline --approve --model bench/scripted go'.split(' ')],
}

interface Measures {
  startMs: number
  stepMs: number
  megabytes: number
  firstBytes: number
}

async function measure(args: string[], calls: number): Promise<Measures> {
  const times: number[] = []
  let [megabytes, firstBytes] = [0, 0]
  const started = performance.now()
  const child = spawn(process.execPath, args, { cwd: folder, env, stdio: 'ignore' })
  script = (body) => {
    times.push(performance.now())
    firstBytes ||= Buffer.byteLength(body)
    if (times.length <= calls) return ['echo hi']
    assert.equal(body.split('"content":"hi').length - 1, calls, 'every call must have run, and be in the request')
    megabytes = peakMegabytes(child.pid ?? 0)
    return []
  }
  assert.deepEqual([await once(child, 'exit'), times.length], [[0, null], calls + 1])
  const [first = 0, last = 0] = [times[0], times.at(-1)]
  return { startMs: first - started, stepMs: (last - first) / calls, megabytes, firstBytes }
}

async function inTurn(times: number, calls: number): Promise<Measures[][]> {
  const runs: Measures[][] = [[], []]
  for (let round = 0; round < times; round++)
    for (const [index, args] of Object.values(AGENTS).entries()) runs[index]?.push(await measure(args, calls))
  return runs
}

function row(name: string, runs: Measures[][], key: keyof Measures, digits: number): void {
  const [own = 0, peer = 0] = runs.map((all) => median(all.map((run) => run[key])))
  printRow(name, own.toFixed(digits), peer.toFixed(digits), (own / peer).toFixed(2))
}

printHeader('Median', ...Object.keys(AGENTS), 'Ratio')
const short = await inTurn(STARTS, 0)
row('Time to the first request, ms', short, 'startMs', 0)
row('First request, bytes', short, 'firstBytes', 0)
const long = await inTurn(rounds, steps)
row(`Time a step over ${steps} steps, ms`, long, 'stepMs', 1)
row('Peak memory, MB', long, 'megabytes', 0)
server.close()
rmSync(scratch, { recursive: true })
