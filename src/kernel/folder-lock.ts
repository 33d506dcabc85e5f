import { statSync } from 'node:fs'
import { mkdir, rm, utimes } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { PawlError, systemCodeOf } from './errors.js'
import { removeAbandoned } from './lock.js'

const BEAT_MS = 500
const RETRY_MS = 50
/** A lock that nobody has touched for this long was left by a process that died. */
const STALE_MS = 10_000

interface Waiting {
  signal?: AbortSignal
  onWait?(): void
}

/** Runs `work` while no other process works in the folder. */
export async function withLock<T>(folder: string, options: Waiting, work: () => Promise<T>): Promise<T> {
  await mkdir(folder, { recursive: true })
  const lock = join(folder, 'lock')
  while (!(await take(lock))) {
    options.onWait?.()
    await sleep(RETRY_MS, undefined, { signal: options.signal })
  }
  const beat = setInterval(() => utimes(lock, new Date(), new Date()).catch(() => {}), BEAT_MS)
  try {
    return await work()
  } finally {
    clearInterval(beat)
    await rm(lock, { recursive: true, force: true })
  }
}

async function take(lock: string): Promise<boolean> {
  try {
    await mkdir(lock)
    return true
  } catch (error) {
    if (systemCodeOf(error) !== 'EEXIST') throw error
    if (isStale(lock)) removeStale(lock)
    return false
  }
}

function isStale(lock: string): boolean {
  const held = statSync(lock, { throwIfNoEntry: false })
  return held !== undefined && Date.now() - held.mtimeMs > STALE_MS
}

function removeStale(lock: string): void {
  try {
    removeAbandoned(lock, lock, () => isStale(lock))
  } catch (error) {
    // Another waiter is removing it.
    if (!(error instanceof PawlError)) throw error
  }
}
