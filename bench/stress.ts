// Kills the built CLI at random moments, and fills its disk, on both stores. The model is scripted.
// Usage: npm run stress -- [kills] [seed]
import assert from 'node:assert/strict'
import { type ChildProcess, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, mkdtempSync, readFileSync, rmSync, statfsSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { startHost } from '../src/harness/host.js'
import { packagePath } from '../src/kernel/files.js'
import { seededRandom } from '../src/kernel/random.js'
import type { SessionLog } from '../src/session/events.js'
import { scriptedServer } from './scripted-server.js'
import { countAndSeed, printHeader, printRow } from './table.js'

const STORES = ['jsonl', 'sqlite']
const MISHAPS_A_SESSION = 10
const KILLS_A_FILL = 25
const DISK_BYTES = 16 * 2 ** 20

const [kills, seed] = countAndSeed(500, 'npm run stress -- [kills] [seed]')
const random = seededRandom(seed)
/** Set when this script runs itself again, with a small disk there. */
const smallDisk = process.env.STRESS_DISK

let finishing = false
let effects = 0
let received = 0
let onRequest = (): void => {}
const server = await scriptedServer(() => {
  received++
  onRequest()
  return finishing ? [] : [effects++, effects++].map((effect) => `echo ${effect} >> effects`)
})

/** One session, in a folder where each call leaves a line of its own. */
class Subject {
  private readonly folder = mkdtempSync(join(tmpdir(), 'pawl-stress-'))
  private readonly home = mkdtempSync(join(smallDisk ?? tmpdir(), 'pawl-home-'))
  private known?: SessionLog
  startMs = 0

  constructor(private readonly store: string) {
    received = 0
    writeFileSync(join(this.folder, 'effects'), '')
  }

  start(): ChildProcess {
    const resume = this.known ? ['--resume', this.known.header.id] : []
    const model = ['--model', 'openai-compatible/scripted', '--base-url', server.url, '--context-window', '10000000']
    return spawn(process.execPath, [packagePath('dist/cli/main.js'), 'run', 'go', ...resume, ...model], {
      cwd: this.folder,
      env: { PATH: process.env.PATH, PAWL_HOME: this.home, PAWL_STORE: this.store },
      stdio: 'ignore',
    })
  }

  async finishTurn(): Promise<void> {
    const started = Date.now()
    finishing = true
    assert.deepEqual(await once(this.start(), 'exit'), [0, null], 'the session must run to its end')
    finishing = false
    this.startMs = Date.now() - started
    await this.check()
  }

  async check(): Promise<void> {
    const host = await startHost({ home: this.home, env: {} })
    const log = host.ctx.sessions.read(host.ctx.sessions.list()[0]?.id ?? '')
    await host.close()
    const before = this.known?.events ?? []
    assert.deepEqual(log.events.slice(0, before.length), before, 'no finished event may be lost')
    this.known = log
    assert(log.events.filter(({ type }) => type === 'request').length >= received, 'a request must be logged first')
    const happened = readFileSync(join(this.folder, 'effects'), 'utf8').split('\n').filter(Boolean)
    assert.equal(new Set(happened).size, happened.length, 'no effect may run twice')
    // The server numbers its calls as it does their effects.
    const ran = new Set(happened.map((effect) => `call_${effect}`))
    const started = new Set(log.events.flatMap((event) => (event.type === 'tool/start' ? event.data.callId : [])))
    for (const id of ran) assert(started.has(id), 'a call must be logged first')
    for (const { data } of log.events.filter((event) => event.type === 'tool/result')) {
      if (data.unfinished !== 'outcome-unknown')
        assert.equal(ran.has(data.callId), !data.unfinished, 'a result must be true')
    }
  }

  /** Returns what repair made of the calls that were left open. */
  close(): string[] {
    for (const path of [this.folder, this.home]) rmSync(path, { recursive: true })
    return this.known?.events.flatMap((event) => (event.type === 'tool/result' && event.data.unfinished) || []) ?? []
  }
}

/** One kill in five falls while it starts and repairs the log, and the others while it works. */
async function kill(subject: Subject): Promise<void> {
  const child = subject.start()
  const after = (ms: number): void => {
    onRequest = () => {}
    setTimeout(() => child.kill('SIGKILL'), random() * ms)
  }
  if (random() < 0.2) after(subject.startMs)
  else onRequest = () => after(150)
  assert.deepEqual(await once(child, 'exit'), [null, 'SIGKILL'], 'the session must resume')
}

async function fillDisk(subject: Subject): Promise<void> {
  const filler = join(smallDisk ?? '', 'filler')
  const { bavail, bsize } = statfsSync(smallDisk ?? '')
  appendFileSync(filler, Buffer.alloc(Math.floor(bavail * bsize - random() ** 2 * 100_000)))
  assert.deepEqual(await once(subject.start(), 'exit'), [3, null], 'a failed write must stop the run')
  rmSync(filler)
}

async function stress(name: string, mishap: (subject: Subject) => Promise<void>, total: number): Promise<void> {
  const count = Math.ceil(total / STORES.length)
  for (const store of STORES) {
    const repaired: string[] = []
    for (let done = 0; done < count; done += MISHAPS_A_SESSION) {
      const subject = new Subject(store)
      await subject.finishTurn()
      for (let left = Math.min(MISHAPS_A_SESSION, count - done); left > 0; left--) {
        await mishap(subject)
        await subject.check()
      }
      await subject.finishTurn()
      repaired.push(...subject.close())
    }
    const marked = ['outcome-unknown', 'not-run'].map((mark) => repaired.filter((other) => other === mark).length)
    printRow(name, store, ...[count, ...marked].map(String))
  }
}

if (smallDisk) await stress('full disk', fillDisk, kills / KILLS_A_FILL)
else {
  printHeader('Mishap', 'Store', 'Times', 'Calls marked "outcome unknown"', 'Calls marked "not run"')
  await stress('kill', kill, kills)
  const disk = mkdtempSync(join(tmpdir(), 'pawl-disk-'))
  const mounts = [
    '--dev-bind',
    '/',
    '/',
    '--size',
    String(DISK_BYTES),
    '--tmpfs',
    disk,
    '--setenv',
    'STRESS_DISK',
    disk,
  ]
  const again = [process.execPath, ...process.execArgv, ...process.argv.slice(1)]
  const { status, error } = spawnSync('bwrap', [...mounts, ...again], { stdio: 'inherit' })
  rmSync(disk, { recursive: true })
  if (error) console.error('The full disk needs bubblewrap.')
  process.exitCode = status ?? 1
}
server.close()
