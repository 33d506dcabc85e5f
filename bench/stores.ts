// How the time to list sessions, and to open one, grows from a tenth of the size to the whole.
// Usage: npm run bench:stores
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { startHost } from '../src/harness/host.js'
import type { NewEvent } from '../src/session/events.js'
import { messageEvent } from '../src/session/repair.js'
import type { SessionStore } from '../src/session/session.js'
import { median, printHeader, printRow } from './table.js'

const REPEATS = 9

const eventAt = (index: number): NewEvent => messageEvent('user', `message ${index} `.repeat(10))

function add(sessions: SessionStore, events: number): string {
  const session = sessions.create({ kind: 'run', title: 'bench' })
  for (let index = 0; index < events; index++) session.append(eventAt(index))
  session.close()
  return session.header.id
}

const JOBS: [name: string, size: number, prepare: (sessions: SessionStore, size: number) => () => unknown][] = [
  [
    'List 10,000 sessions',
    10_000,
    (sessions, size) => {
      for (let index = 0; index < size; index++) add(sessions, 3)
      return () => sessions.list()
    },
  ],
  [
    'Open one of 100,000 events',
    100_000,
    (sessions, size) => {
      const id = add(sessions, size)
      return () => sessions.open(id).close()
    },
  ],
]

function medianMs(job: () => unknown): number {
  const times = Array.from({ length: REPEATS }, () => {
    const started = performance.now()
    job()
    return performance.now() - started
  })
  return median(times)
}

function report(name: string, store: string, [tenth = 0, all = 0]: number[]): void {
  printRow(name, store, tenth.toFixed(1), all.toFixed(1), (all / tenth).toFixed(1))
}

printHeader('Job', 'Store', 'A tenth, ms', 'Whole, ms', 'Ratio')
for (const [name, whole, prepare] of JOBS) {
  for (const store of ['jsonl', 'sqlite']) {
    const medians: number[] = []
    for (const size of [whole / 10, whole]) {
      const home = mkdtempSync(join(tmpdir(), 'pawl-stores-'))
      const host = await startHost({ home, env: { PAWL_STORE: store } })
      medians.push(medianMs(prepare(host.ctx.sessions, size)))
      await host.close()
      rmSync(home, { recursive: true })
    }
    report(name, store, medians)
  }
}

// What the garbage collector adds by itself, once the objects outgrow its young space.
const bare = [10_000, 100_000].map((size) => {
  const lines = Array.from({ length: size }, (_, seq) => JSON.stringify({ seq, time: Date.now(), ...eventAt(seq) }))
  return medianMs(() => lines.map((line) => JSON.parse(line)))
})
report('JSON.parse alone, on as many events', 'none', bare)
