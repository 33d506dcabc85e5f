import { linkSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { PawlError, systemCodeOf } from './errors.js'

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return systemCodeOf(error) === 'EPERM'
  }
}

/** Linked into place, so that neither a kill nor a full disk leaves a claim without a name. */
function claim(path: string): void {
  const draft = `${path}.${process.pid}`
  try {
    writeFileSync(draft, String(process.pid))
    linkSync(draft, path)
  } finally {
    rmSync(draft, { force: true })
  }
}

/** Nothing, if it was released meanwhile. */
function holderOf(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8')
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return undefined
    throw error
  }
}

/** Looks again under a lock of its own, or one who also found it abandoned could remove the next holder's claim. */
export function removeAbandoned(path: string, what: string, isStillAbandoned: () => boolean): void {
  const release = takeLock(`${path}.takeover`, what)
  try {
    if (isStillAbandoned()) rmSync(path, { recursive: true, force: true })
  } finally {
    release()
  }
}

/** Claims `path` for this process and returns the release. A dead holder's claim is taken over. */
export function takeLock(path: string, what: string): () => void {
  try {
    claim(path)
  } catch (error) {
    if (systemCodeOf(error) !== 'EEXIST') throw error
    const holder = holderOf(path)
    if (Number(holder) && isAlive(Number(holder))) {
      const remedy = `Wait for it to end or, if that is not Pawl, delete ${path}.`
      throw new PawlError('input', `${what} is in use by process ${holder}. ${remedy}`)
    }
    if (holder !== undefined) removeAbandoned(path, what, () => holderOf(path) === holder)
    return takeLock(path, what)
  }
  let held = true
  return () => {
    if (held) rmSync(path, { force: true })
    held = false
  }
}
