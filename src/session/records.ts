// What every store writes first, and checks when it reads.
import { randomBytes } from 'node:crypto'
import { PawlError } from '../kernel/errors.js'
import { checkVersion } from '../kernel/journal.js'
import { oneLine } from '../kernel/text.js'
import { SESSION_VERSION, type SessionEvent, type SessionHeader, type SessionLog } from './events.js'
import type { NewSession } from './session.js'

const TITLE_LENGTH = 80

export const titleOf = (task: string): string => oneLine(task, TITLE_LENGTH)

export function newHeader(about: NewSession): SessionHeader {
  const now = new Date()
  const id = `${now.getTime().toString(36)}-${randomBytes(4).toString('hex')}`
  const title = titleOf(about.title)
  return { format: 'pawl-session', version: SESSION_VERSION, id, createdAt: now.toISOString(), ...about, title }
}

/** A header and its events. Messages count them as the lines of `place`. */
export function asLog(records: object[], place: string): SessionLog {
  const [header, ...events] = records as [SessionHeader | undefined, ...SessionEvent[]]
  if (header?.format !== 'pawl-session') throw new PawlError('input', `${place}:1: this is not a session's header.`)
  checkVersion(header.version, SESSION_VERSION, place)
  const misplaced = events.findIndex((event, index) => event.seq !== index + 1)
  if (misplaced >= 0) {
    throw new PawlError('input', `${place}:${misplaced + 2}: event ${misplaced + 1} should stand here, and is missing.`)
  }
  return { header, events }
}

export function newestFirst(headers: SessionHeader[]): SessionHeader[] {
  return headers.sort((a, b) => (a.createdAt < b.createdAt ? 1 : a.createdAt > b.createdAt ? -1 : 0))
}

export function noSuchSession(id: string): PawlError {
  return new PawlError('input', `There is no session "${id}". "pawl sessions list" shows those that exist.`)
}
