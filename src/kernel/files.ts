import { randomUUID } from 'node:crypto'
import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { messageOf, PawlError, systemCodeOf } from './errors.js'

/** The path of something that ships in the package, such as `presets`. */
export function packagePath(...parts: string[]): string {
  return join(fileURLToPath(new URL('../..', import.meta.url)), ...parts)
}

/** A user's file, refused unread when it is over the limit. */
export function readUserFile(path: string, maxBytes: number): Buffer {
  try {
    const stats = statSync(path)
    if (!stats.isFile()) throw new Error('it is not a file')
    if (stats.size > maxBytes) throw new Error(`it is over the limit of ${maxBytes / 2 ** 20} MB`)
    return readFileSync(path)
  } catch (error) {
    const cause = systemCodeOf(error) === 'ENOENT' ? 'there is no such file' : messageOf(error)
    throw new PawlError('input', `Cannot read ${path}: ${cause}.`)
  }
}

export function decodeText(bytes: Uint8Array, path: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes)
  } catch {
    throw new PawlError('input', `${path} is not UTF-8 text. Save it as UTF-8.`)
  }
}

/** Writes a file so that a reader, or a crash, finds all of it or none. */
export function writeWhole(path: string, content: string | Uint8Array): void {
  const draft = `${path}.${randomUUID()}.tmp`
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(draft, content)
  renameSync(draft, path)
}
