import { mkdir, rm, stat, utimes } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { systemCodeOf } from './errors.js'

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
    const held = await stat(lock).catch(() => undefined)
    if (held && Date.now() - held.mtimeMs > STALE_MS) await rm(lock, { recursive: true, force: true })
    return false
  }
}
