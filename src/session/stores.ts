import { join } from 'node:path'
import { PawlError } from '../kernel/errors.js'
import { type Plugin, provide } from '../kernel/plugin.js'
import { JsonlStore } from './jsonl-store.js'
import { newestFirst } from './records.js'
import type { SessionStore } from './session.js'
import { SqliteStore } from './sqlite-store.js'

/** New sessions go to the chosen store. Both are read, so that a change of store hides nothing. */
export function sessionStores(home: string, choice: string): Plugin {
  return {
    name: 'sessions',
    provide: ['sessions'],
    apply(ctx) {
      const jsonl = new JsonlStore(join(home, 'sessions'))
      const sqlite = new SqliteStore(join(home, 'sessions.db'))
      const chosen = new Map<string, SessionStore>(Object.entries({ jsonl, sqlite })).get(choice.toLowerCase())
      if (!chosen) throw new PawlError('input', `PAWL_STORE is "${choice}". Set it to jsonl or sqlite.`)
      const holderOf = (id: string): SessionStore => (jsonl.has(id) ? jsonl : sqlite)
      const both: SessionStore = {
        create: (about) => chosen.create(about),
        open: (id) => holderOf(id).open(id),
        read: (id) => holderOf(id).read(id),
        list: () => newestFirst([...jsonl.list(), ...sqlite.list()]),
      }
      provide(ctx, 'sessions', both, () => sqlite.close())
    },
  }
}
