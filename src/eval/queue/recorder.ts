import { type Plugin, provide } from '../../kernel/plugin.js'
import { attachmentHash } from '../../session/attachments.js'
import type { SessionLog } from '../../session/events.js'
import { NO_USAGE, sumUsage, type Usage } from '../../session/messages.js'
import { newestFirst, newHeader, noSuchSession } from '../../session/records.js'
import { concealed, type NewSession, type Secrets, Session } from '../../session/session.js'
import type { Parcel } from './wire.js'

/** Stands in for the stores during one trial on a worker, which keeps no log and sends all of it back. */
export class Recorder {
  usage: Usage = NO_USAGE
  private readonly sessions = new Map<string, Session>()
  private readonly images = new Map<string, Buffer>()

  constructor(
    private readonly secrets: Secrets,
    private readonly onUsage: (total: Usage) => void,
  ) {}

  get plugin(): Plugin {
    return {
      name: 'recorder',
      provide: ['sessions', 'attachments'],
      apply: (ctx) => {
        provide(ctx, 'sessions', {
          create: (about) => this.create(about),
          open: (id) => this.named(id),
          read: (id) => this.named(id),
          list: () => newestFirst([...this.sessions.values()].map(({ header }) => header)),
        })
        provide(ctx, 'attachments', { put: (bytes) => this.attach(bytes), get: (hash) => this.images.get(hash) })
      },
    }
  }

  get parcel(): Parcel {
    return {
      logs: [...this.sessions.values()].map(({ header, events }): SessionLog => ({ header, events })),
      attachments: [...this.images.values()].map((bytes) => bytes.toString('base64')),
    }
  }

  charge(usage: Usage): void {
    this.usage = sumUsage([this.usage, usage])
    this.onUsage(this.usage)
  }

  private create(about: NewSession): Session {
    const header = newHeader({ ...about, title: concealed(about.title, this.secrets) })
    const session = new Session({ header, events: [] }, { append() {}, close() {} }).concealing(this.secrets)
    this.sessions.set(header.id, session)
    return session
  }

  private named(id: string): Session {
    const session = this.sessions.get(id)
    if (!session) throw noSuchSession(id)
    return session
  }

  private attach(bytes: Uint8Array): string {
    const hash = attachmentHash(bytes)
    this.images.set(hash, Buffer.from(bytes))
    return hash
  }
}
