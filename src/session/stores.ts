import { join } from 'node:path'
import { PawlError } from '../kernel/errors.js'
import { type Plugin, provide } from '../kernel/plugin.js'
import { JsonlStore } from './jsonl-store.js'
import { newestFirst } from './records.js'
import { concealed, type Secrets, type Session, type SessionStore } from './session.js'
import { SqliteStore } from './sqlite-store.js'
import type { Telemetry } from './telemetry.js'

interface StoreOptions {
  home: string
  /** The store for new sessions. */
  choice: string
  secrets: Secrets
  /** An OTLP/HTTP endpoint for traces. */
  collector?: string
}

async function telemetryFor(collector?: string): Promise<Telemetry | undefined> {
  if (!collector) return undefined
  if (!/^https?:\/\//.test(collector) || !URL.canParse(collector))
    throw new PawlError('input', 'PAWL_OTEL must be an address such as http://localhost:4318/v1/traces.')
  return (await import('./telemetry.js')).telemetryTo(collector)
}

/** Both stores are read, so that a change of store hides nothing. */
export function sessionStores({ home, choice, secrets, collector }: StoreOptions): Plugin {
  return {
    name: 'sessions',
    provide: ['sessions'],
    async apply(ctx) {
      const jsonl = new JsonlStore(join(home, 'sessions'))
      const sqlite = new SqliteStore(join(home, 'sessions.db'))
      const chosen = new Map<string, SessionStore>(Object.entries({ jsonl, sqlite })).get(choice.toLowerCase())
      if (!chosen) throw new PawlError('input', `PAWL_STORE is "${choice}". Set it to jsonl or sqlite.`)
      const telemetry = await telemetryFor(collector)
      const holderOf = (id: string): SessionStore => (jsonl.has(id) ? jsonl : sqlite)

      function readied(session: Session): Session {
        telemetry?.watch(session)
        return session.concealing(secrets)
      }

      const both: SessionStore = {
        create: (about) => readied(chosen.create({ ...about, title: concealed(about.title, secrets) })),
        open: (id) => readied(holderOf(id).open(id)),
        read: (id) => holderOf(id).read(id),
        list: () => newestFirst([...jsonl.list(), ...sqlite.list()]),
      }
      provide(ctx, 'sessions', both, async () => {
        sqlite.close()
        await telemetry?.close()
      })
    },
  }
}
