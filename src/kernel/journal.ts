import { appendFileSync, closeSync, ftruncateSync, mkdirSync, openSync, readFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { PawlError } from './errors.js'
import { takeLock } from './lock.js'

/** An append-only file of JSON objects, one a line, with one writer. */
export interface Journal {
  /** What the file held when it was opened. */
  records: object[]
  append(record: object): void
  close(): void
}

const NEWLINE = 0x0a

export function parseRecord(line: string): object | undefined {
  try {
    const value: unknown = JSON.parse(line)
    return typeof value === 'object' && value !== null ? value : undefined
  } catch {
    return undefined
  }
}

/** A crash can tear only the last line, so only that one may be dropped. */
function parse(bytes: Buffer, path: string): { records: object[]; wholeBytes: number } {
  const ended = bytes.lastIndexOf(NEWLINE) + 1
  const records: object[] = []
  // A line at a time, since a long log need not fit in one string.
  for (let start = 0; start < ended; ) {
    const end = bytes.indexOf(NEWLINE, start)
    const record = parseRecord(bytes.toString('utf8', start, end))
    if (!record)
      throw new PawlError(
        'input',
        `${path}:${records.length + 1}: this line is damaged. Mend it or move the file away.`,
      )
    records.push(record)
    start = end + 1
  }
  const last = parseRecord(bytes.subarray(ended).toString())
  return last ? { records: [...records, last], wholeBytes: bytes.length } : { records, wholeBytes: ended }
}

export function readJournal(path: string): object[] {
  return parse(readFileSync(path), path).records
}

/** Opens or creates a journal. `check` may refuse its records, before anything is written. */
export function openJournal(path: string, what: string, check: (records: object[]) => void = () => {}): Journal {
  mkdirSync(dirname(path), { recursive: true })
  const unlock = takeLock(`${path}.lock`, what)
  let file: number | undefined
  const close = (): void => {
    if (file !== undefined) closeSync(file)
    file = undefined
    unlock()
  }
  const write = (text: string): void => {
    if (file === undefined) throw new PawlError('infrastructure', `${what} is closed.`)
    try {
      appendFileSync(file, text)
    } catch (error) {
      // Half a line may be on disk, and a later record would bury it mid-file.
      close()
      throw error
    }
  }
  try {
    file = openSync(path, 'a+', 0o600)
    const bytes = readFileSync(file)
    const { records, wholeBytes } = parse(bytes, path)
    check(records)
    if (wholeBytes < bytes.length) ftruncateSync(file, wholeBytes)
    if (wholeBytes > 0 && bytes[wholeBytes - 1] !== NEWLINE) write('\n')
    return { records, append: (record) => write(`${JSON.stringify(record)}\n`), close }
  } catch (error) {
    close()
    throw error
  }
}

/** Refuses what a newer Pawl stored, rather than misread it. */
export function checkVersion(found: unknown, known: number, path: string): void {
  if (found === known) return
  throw new PawlError('input', `${path} has format version ${found}, and this Pawl reads ${known}. Upgrade Pawl.`)
}
