// How the time to list sessions, and to open one, grows from a tenth of the size to the whole.
// Usage: npm run bench:stores
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { startHost } from '../src/harness/host.js'
import { messageEvent } from '../src/session/repair.js'
import type { SessionStore } from '../src/session/session.js'
import { median, printHeader, printRow } from './table.js'

const REPEATS = 9

function add(sessions: SessionStore, events: number): string {
  const session = sessions.create({ kind: 'run', title: 'bench' })
  for (let index = 0; index < events; index++) session.append(messageEvent('user', `message ${index} `.repeat(10)))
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

printHeader('Job', 'Store', 'A tenth, ms', 'Whole, ms', 'Ratio')
for (const [name, whole, prepare] of JOBS) {
  for (const store of ['jsonl', 'sqlite']) {
    const medians: number[] = []
    for (const size of [whole / 10, whole]) {
      const home = mkdtempSync(join(tmpdir(), 'pawl-stores-'))
      const host = await startHost({ home, env: { PAWL_STORE: store } })
      const job = prepare(host.ctx.sessions, size)
      const times = Array.from({ length: REPEATS }, () => {
        const started = performance.now()
        job()
        return performance.now() - started
      })
      medians.push(median(times))
      await host.close()
      rmSync(home, { recursive: true })
    }
    const [tenth = 0, all = 0] = medians
    printRow(name, store, tenth.toFixed(1), all.toFixed(1), (all / tenth).toFixed(1))
  }
}
