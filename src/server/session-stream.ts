import { setTimeout as sleep } from 'node:timers/promises'
import type { SessionEvent, SessionHeader } from '../session/events.js'
import type { Live } from './chat.js'
import type { Chats } from './chats.js'

export interface SessionUpdate {
  header: SessionHeader
  /** Those since the last update. */
  events: SessionEvent[]
  /** Absent when the session is not open in this server. */
  live?: Live
}

/** Changes that come faster than this go out together. */
const GATHER_MS = 50
/** Another process may be writing the log, and that is seen only by reading it again. */
const REREAD_MS = { lively: 1000, quiet: 10_000 }
const LIVELY_MS = 120_000

/** A session from after one event on. Each update is made when the reader has taken the last, so a slow one piles nothing up. */
export async function* updatesOf(
  chats: Chats,
  id: string,
  after: number,
  signal: AbortSignal,
): AsyncGenerator<SessionUpdate> {
  let changed = new AbortController()
  const wake = (): void => changed.abort()
  chats.changes.on(id, wake)
  signal.addEventListener('abort', wake)
  try {
    for (let sent = after; !signal.aborted; ) {
      changed = new AbortController()
      const { header, events } = chats.read(id)
      const fresh = events.slice(sent)
      sent += fresh.length
      const live = chats.get(id)?.live
      yield { header, events: fresh, live }
      const isLively = !live && Date.now() - (events.at(-1)?.time ?? Date.now()) < LIVELY_MS
      await sleep(REREAD_MS[isLively ? 'lively' : 'quiet'], undefined, { signal: changed.signal }).catch(() => {})
      await sleep(GATHER_MS)
    }
  } finally {
    chats.changes.off(id, wake)
  }
}
