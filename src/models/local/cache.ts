import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { rename, writeFile } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { PawlError } from '../../kernel/errors.js'
import { hashOf } from '../../kernel/hash.js'

/** Raise it when records or conversions change: older ones are then made again. */
const FORMAT = 1

/** What a model's name stands for. */
export interface Source {
  kind: 'hub' | 'folder' | 'file'
  /** OWNER/REPO, or an absolute path. */
  location: string
  quantisation?: string
  /** Its folder in the cache. */
  home: string
  /** Changes when local files do. */
  stamp: string
}

export interface Weights {
  /** A GGUF file, or the first of its parts. */
  path: string
  /** SHA-256 of that file, or a hash of those of its parts. */
  hash: string
}

export function sourceOf(cache: string, name: string): Source {
  const [, base = name, suffix] = existsSync(name) ? [] : (/^(.+):([\w-]+)$/.exec(name) ?? [])
  const quantisation = suffix?.toUpperCase()
  const path = [resolve(base), resolve('/', base)].find((candidate) => existsSync(candidate))
  if (path) {
    const kind = statSync(path).isDirectory() ? 'folder' : 'file'
    const files = kind === 'folder' ? modelFilesIn(path) : partsOf(path)
    const home = resolve(cache, 'paths', hashOf(path).slice(0, 16))
    return { kind, location: path, quantisation, home, stamp: stampOf(files) }
  }
  if (/^\w[\w.-]*\/\w[\w.-]*$/.test(base) && !base.endsWith('.gguf')) {
    return { kind: 'hub', location: base, quantisation, home: resolve(cache, 'hub', base), stamp: '' }
  }
  throw new PawlError('input', `"${base}" is neither a file or folder here, nor OWNER/REPO on Hugging Face.`)
}

function modelFilesIn(folder: string): string[] {
  const names = readdirSync(folder).filter((name) => /\.(json|jinja|safetensors)$/.test(name))
  return names.sort().map((name) => join(folder, name))
}

function stampOf(files: string[]): string {
  const stats = files.map((file) => ({ file, stat: statSync(file, { throwIfNoEntry: false }) }))
  return hashOf(stats.map(({ file, stat }) => [file, stat?.size, stat?.mtimeMs, stat?.ctimeMs]))
}

const PART = /-\d{5}-of-(\d{5})\.gguf$/

/** All files of a GGUF model, given any one of them. */
export function partsOf(file: string): string[] {
  const count = Number(PART.exec(file)?.[1] ?? 1)
  return Array.from({ length: count }, (_, n) => file.replace(PART, `-${String(n + 1).padStart(5, '0')}-of-$1.gguf`))
}

function recordOf(source: Source): string {
  return join(source.home, `${source.quantisation ?? 'default'}.json`)
}

/** The weights, if they can be loaded as they are. */
export function findReady(source: Source): Weights | undefined {
  try {
    const { format, stamp, file, hash } = JSON.parse(readFileSync(recordOf(source), 'utf8'))
    const path = resolve(source.home, file)
    if (format === FORMAT && stamp === source.stamp && partsOf(path).every(existsSync)) return { path, hash }
  } catch {
    // A record that is missing or damaged is made again.
  }
  return undefined
}

export async function markReady(source: Source, { path, hash }: Weights): Promise<void> {
  // A name within the folder lets the whole cache be moved.
  const file = dirname(path) === source.home ? path.slice(source.home.length + 1) : path
  const record = recordOf(source)
  await writeFile(`${record}.draft`, JSON.stringify({ format: FORMAT, stamp: source.stamp, file, hash }))
  await rename(`${record}.draft`, record)
}
