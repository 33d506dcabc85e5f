import { clip, counted } from '../../kernel/text.js'
import type { Files } from '../../sandbox/workspace.js'
import { replaceText } from './replace-text.js'

const MAX_LINES = 2000
export const MAX_PAGE_BYTES = 50_000
const MAX_ENTRIES = 1000

export async function linesOf(files: Files, path: string): Promise<string[]> {
  const content = await files.read(path)
  if (content.includes(0)) throw new Error(`${path} is a binary file of ${counted(content.length, 'byte')}.`)
  return content.toString().split(/(?<=\n)/)
}

/** The text exactly as it is, so that a model can copy from it. Only a cut adds a note. */
export async function readLines(
  files: Files,
  path: string,
  offset = 1,
  limit = MAX_LINES,
  room = MAX_PAGE_BYTES,
): Promise<string> {
  const lines = await linesOf(files, path)
  if (!lines[0]) return '(empty file)'
  if (offset > lines.length) throw new Error(`${path} has only ${counted(lines.length, 'line')}.`)
  let text = ''
  let last = offset - 1
  let bytes = 0
  for (const line of lines.slice(last, last + limit)) {
    bytes += Buffer.byteLength(line)
    if (text && bytes > room) break
    text += clip(line, room)
    last++
  }
  return last < lines.length ? `${text}\n[lines ${offset} to ${last} of ${lines.length}]` : text
}

export async function writeText(files: Files, path: string, content: string): Promise<string> {
  await files.write(path, content)
  return `Wrote ${counted(Buffer.byteLength(content), 'byte')} to ${path}.`
}

export async function editText(files: Files, path: string, from: string, to: string, all = false): Promise<string> {
  const { content, count } = replaceText(await files.read(path), from, to)
  if (count === 0) throw new Error(`That text is not in ${path}. Read the file and copy it exactly.`)
  if (count > 1 && !all) throw new Error(`That text is in ${path} ${count} times. Include more of what surrounds it.`)
  await files.write(path, content)
  return `Made ${counted(count, 'replacement')} in ${path}.`
}

export async function listFolder(files: Files, path: string, whole = false): Promise<string> {
  const names = (await files.list(path)).map(({ name, kind }) => (kind === 'folder' ? `${name}/` : name))
  if (whole) return names.join('\n')
  const more = names.length > MAX_ENTRIES ? [`[and ${names.length - MAX_ENTRIES} more]`] : []
  return [...names.slice(0, MAX_ENTRIES), ...more].join('\n') || '(empty folder)'
}
