import { existsSync, readdirSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { PawlError } from '../kernel/errors.js'
import { decodeText, readUserFile, writeWhole } from '../kernel/files.js'
import { EXAMPLE_FILE, folderOf, type Harness, ISOLATED_FILE, PLUGIN_FILE } from './harness.js'

const TOP_FILES = ['harness.yaml', 'system.md', 'rules.md']
const FOLDERS = ['examples', 'prompts', 'skills', 'agents', 'plugins']
const MAX_FILES = 2000
const MAX_FILE_BYTES = 4 * 2 ** 20
const MAX_DEPTH = 8

export function pathsUnder(root: string, path: string, found: string[]): void {
  const stats = statSync(join(root, path), { throwIfNoEntry: false })
  if (!stats?.isDirectory()) {
    if (found.push(path) <= MAX_FILES) return
    throw new PawlError('input', `${root} has over ${MAX_FILES} files, which is the limit for a harness.`)
  }
  if (path.split('/').length > MAX_DEPTH) {
    throw new PawlError('input', `${join(root, path)} is over ${MAX_DEPTH} folders deep, which is the limit.`)
  }
  for (const name of readdirSync(join(root, path))) {
    if (!name.startsWith('.') && name !== 'node_modules') pathsUnder(root, `${path}/${name}`, found)
  }
}

/** The harness's files in a folder: each one's path in the format, and its path as it is spelt on disk. */
export function harnessPaths(root: string): Map<string, string> {
  const paths = new Map<string, string>()
  for (const entry of readdirSync(root)) {
    const name = entry.toLowerCase().replace(/\.yml$/, '.yaml')
    const found: string[] = []
    if (TOP_FILES.includes(name) || FOLDERS.includes(name)) pathsUnder(root, entry, found)
    for (const spelt of found) {
      const path = name + spelt.slice(entry.length)
      if (paths.has(path)) throw new PawlError('input', `${root} has both ${paths.get(path)} and ${spelt}. Keep one.`)
      paths.set(path, spelt)
    }
  }
  return paths
}

/** Without its BOM and CRLF, so that one harness has one hash on every system. */
export function readHarnessText(file: string): string {
  return decodeText(readUserFile(file, MAX_FILE_BYTES), file).replace(/\r+\n?/g, '\n')
}

/** `path` is the file's place in a harness, which says whether it is text. */
export function readHarnessFile(path: string, file: string): Buffer {
  const isText =
    /^harness\.yaml$|\.md$|^plugins\/[^/]+\.sig$/.test(path) ||
    [EXAMPLE_FILE, PLUGIN_FILE, ISOLATED_FILE].some((kind) => kind.test(path))
  return isText ? Buffer.from(readHarnessText(file)) : readUserFile(file, MAX_FILE_BYTES)
}

export function readFolder(root: string): Map<string, Buffer> {
  return new Map([...harnessPaths(root)].map(([path, spelt]) => [path, readHarnessFile(path, join(root, spelt))]))
}

/** Makes the folder load as this harness. Files that are no part of the format stay. */
export function writeFolder(root: string, harness: Harness): void {
  const files = folderOf(harness)
  const present = existsSync(root) ? harnessPaths(root) : new Map<string, string>()
  for (const [path, bytes] of files) writeWhole(join(root, present.get(path) ?? path), bytes)
  for (const [path, spelt] of present) if (!files.has(path)) rmSync(join(root, spelt))
}
