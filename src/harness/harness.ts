import { join } from 'node:path'
import { stringify } from 'yaml'
import { hashOf, withSortedKeys } from '../kernel/hash.js'
import { HARNESS_VERSION, type HarnessConfig } from './config.js'
import { type Example, parseExample } from './examples.js'

/** A harness with its `extends` resolved. It is a value: an edit makes a new one. */
export interface Harness {
  /** What the user called it. */
  name: string
  /** Of the config and the files, and of nothing else. */
  hash: string
  config: HarnessConfig
  /** Every file but `harness.yaml`, by its path in the folder, in order. */
  files: ReadonlyMap<string, Buffer>
  examples: Example[]
  /** The folder that each file was read from, for messages and for a plugin's imports. */
  sources: ReadonlyMap<string, string>
}

export const EXAMPLE_FILE = /^examples\/[^/]+\.ya?ml$/
export const PLUGIN_FILE = /^plugins\/([^/]+)\.(?:ts|js|mjs)$/
export const ISOLATED_FILE = /^plugins\/isolated\/([^/]+)\.(?:ts|js|mjs)$/

const HASH_LENGTH = 16

export function makeHarness(parts: Pick<Harness, 'name' | 'config' | 'files' | 'sources'>): Harness {
  const { name, config, sources } = parts
  // An empty prompt or rules file does nothing, so it is the same harness as one without.
  const kept = [...parts.files].filter(([path, bytes]) => !/^(system|rules)\.md$/.test(path) || bytes.toString().trim())
  const files = new Map(kept.sort(([a], [b]) => (a < b ? -1 : 1)))
  const examples = [...files]
    .filter(([path]) => EXAMPLE_FILE.test(path))
    .map(([path, bytes]) => parseExample(bytes.toString(), join(sources.get(path) ?? '', path)))
  const contents = [...files].map(([path, bytes]) => [path, bytes.toString('base64')])
  return { name, hash: hashOf({ config, contents }).slice(0, HASH_LENGTH), config, files, examples, sources }
}

export function textOf(harness: Pick<Harness, 'files'>, path: string): string {
  return harness.files.get(path)?.toString() ?? ''
}

/** A copy, named by its hash, in which these files are written or, for null, deleted. */
export function withFiles(harness: Harness, changes: Record<string, string | null>): Harness {
  const files = new Map(harness.files)
  for (const [path, text] of Object.entries(changes)) {
    if (text === null) files.delete(path)
    else files.set(path, Buffer.from(text))
  }
  const edited = makeHarness({ ...harness, files })
  return { ...edited, name: edited.hash }
}

/** The files of a folder that loads as this harness and needs no other. */
export function folderOf({ config, files }: Harness): Map<string, Buffer> {
  const yaml = stringify({ version: HARNESS_VERSION, ...withSortedKeys(config) })
  return new Map([['harness.yaml', Buffer.from(yaml)], ...files])
}
