import { randomBytes } from 'node:crypto'
import { closeSync, existsSync, openSync, readdirSync, readSync } from 'node:fs'
import { join } from 'node:path'
import { PawlError } from '../kernel/errors.js'
import { checkVersion, openJournal, readJournal } from '../kernel/journal.js'
import { type Plugin, provide } from '../kernel/plugin.js'
import { oneLine } from '../kernel/text.js'
import { SESSION_VERSION, type SessionEvent, type SessionHeader, type SessionLog } from './events.js'
import { Session, type SessionStore } from './session.js'

const TITLE_LENGTH = 80
/** More than a title and the longest path need. */
const HEADER_BYTES = 16_384

function asLog(records: object[], path: string): SessionLog {
  const [header, ...events] = records as [SessionHeader | undefined, ...SessionEvent[]]
  if (header?.format !== 'pawl-session') throw new PawlError('input', `${path}:1: this is not a session's header.`)
  checkVersion(header.version, SESSION_VERSION, path)
  const misplaced = events.findIndex((event, index) => event.seq !== index + 1)
  if (misplaced >= 0) {
    throw new PawlError('input', `${path}:${misplaced + 2}: event ${misplaced + 1} should stand here, and is missing.`)
  }
  return { header, events }
}

/** Empty for a file that has no header, so that one such file does not hide the others. */
function headerOf(path: string, buffer: Buffer): SessionHeader[] {
  const file = openSync(path, 'r')
  try {
    const start = buffer.subarray(0, readSync(file, buffer)).toString()
    const header: SessionHeader = JSON.parse(start.split('\n', 1).join(''))
    return header.format === 'pawl-session' ? [header] : []
  } catch {
    return []
  } finally {
    closeSync(file)
  }
}

/** One file a session: the header, then an event a line. */
export class JsonlStore implements SessionStore {
  constructor(private readonly folder: string) {}

  create(about: Pick<SessionHeader, 'kind' | 'title' | 'folder'>): Session {
    const now = new Date()
    const id = `${now.getTime().toString(36)}-${randomBytes(4).toString('hex')}`
    const header: SessionHeader = {
      format: 'pawl-session',
      version: SESSION_VERSION,
      id,
      createdAt: now.toISOString(),
      ...about,
      title: oneLine(about.title, TITLE_LENGTH),
    }
    const journal = openJournal(this.pathOf(id), `Session ${id}`)
    journal.append(header)
    return new Session({ header, events: [] }, journal)
  }

  open(id: string): Session {
    const path = this.existingPath(id)
    const journal = openJournal(path, `Session ${id}`, (records) => void asLog(records, path))
    return new Session(asLog(journal.records, path), journal)
  }

  read(id: string): SessionLog {
    const path = this.existingPath(id)
    return asLog(readJournal(path), path)
  }

  list(): SessionHeader[] {
    const names = existsSync(this.folder) ? readdirSync(this.folder) : []
    const buffer = Buffer.alloc(HEADER_BYTES)
    return names
      .filter((name) => name.endsWith('.jsonl'))
      .flatMap((name) => headerOf(join(this.folder, name), buffer))
      .sort((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt))
  }

  private pathOf(id: string): string {
    return join(this.folder, `${id}.jsonl`)
  }

  private existingPath(id: string): string {
    if (/^[\w-]+$/.test(id) && existsSync(this.pathOf(id))) return this.pathOf(id)
    throw new PawlError('input', `There is no session "${id}". "pawl sessions list" shows those that exist.`)
  }
}

export function jsonlSessions(folder: string): Plugin {
  return {
    name: 'jsonl-sessions',
    provide: ['sessions'],
    apply: (ctx) => provide(ctx, 'sessions', new JsonlStore(folder)),
  }
}
