// An ordinary repository's CLAUDE.md or AGENTS.md, and its skills, read as a harness and written back.
import { chmodSync, existsSync, lstatSync, readdirSync, readFileSync, realpathSync, rmSync, statSync } from 'node:fs'
import { basename, dirname, join, relative, resolve } from 'node:path'
import { checkChoices } from '../../harness/choices.js'
import { pathsUnder, readHarnessFile, readHarnessText } from '../../harness/folder.js'
import { type Harness, makeHarness } from '../../harness/harness.js'
import { PawlError } from '../../kernel/errors.js'
import { writeWhole } from '../../kernel/files.js'
import { isWithin } from '../../sandbox/paths.js'
import type { Agent, Parts } from './agents/agent.js'
import { IMPORT_PREFIX, importPlace, placeOf, USUAL_TOOLS } from './placement.js'
import { isFile } from './program.js'

export interface Repository {
  harness: Harness
  /** Where each part is, as it is spelt there, or where it would go. */
  places: Parts<string>
  /** Files for agents that it holds, and that are no part of the harness. */
  unread: string[]
}

const AGENT_FILES = [
  ...['AGENTS.md', 'AGENTS.override.md', 'CLAUDE.md', 'CLAUDE.local.md', '.mcp.json', '.agents/skills'],
  ...['CLAUDE.md', 'skills', 'agents', 'commands', 'rules', 'settings.json'].map((name) => `.claude/${name}`),
  ...['.codex/skills', '.codex/config.toml', '.pi/skills', '.pi/extensions', '.pi/SYSTEM.md', '.pi/APPEND_SYSTEM.md'],
]
const CODE = /^```[\s\S]*?^```|`[^`\n]*`/gm
const IMPORT = /(?<=^|\s)@([\w.][\w./-]*[\w-])/g
const MAX_IMPORTS = 100

/** The path as it is spelt on disk, whatever the case of its last part. */
function spelt(root: string, path: string): string | undefined {
  const folder = join(root, dirname(path))
  const names = statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder) : []
  const wanted = basename(path)
  const name = names.includes(wanted) ? wanted : names.find((one) => one.toLowerCase() === wanted.toLowerCase())
  return name && join(dirname(path), name)
}

/** A folder without `harness.yaml` may still be a harness of Pawl's, of nothing but text. */
export function isRepository(folder: string): boolean {
  const holds = (...paths: string[]): boolean => paths.some((path) => spelt(folder, path))
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory() || holds('harness.yaml', 'harness.yml')) return false
  return holds(...AGENT_FILES) || !holds('rules.md', 'system.md', 'skills')
}

/** The repository's files that the rules bring in with `@PATH`, and those that these bring in. */
function importsOf(root: string, rules: string): string[] {
  const found = new Set([resolve(root, rules)])
  for (const file of found) {
    if (found.size > MAX_IMPORTS) throw new PawlError('input', `${rules} imports over ${MAX_IMPORTS} files, the limit.`)
    for (const [, path = ''] of readHarnessText(file).replace(CODE, '').matchAll(IMPORT)) {
      const target = resolve(dirname(file), path)
      if (isFile(target) && isWithin(realpathSync(root), realpathSync(target))) found.add(target)
    }
  }
  return [...found].slice(1)
}

export function placesIn(root: string, { inRepository }: Agent): Parts<string> {
  const first = (paths: string[] = []): string | undefined => paths.map((path) => spelt(root, path)).find(Boolean)
  return {
    rules: first(inRepository.rules) ?? inRepository.rules[0],
    skills: first(inRepository.skills) ?? inRepository.skills[0],
    agents: first(inRepository.agents) ?? inRepository.agents?.[0],
  }
}

export function readRepository(root: string, agent: Agent): Repository {
  const places = placesIn(root, agent)
  const [files, sources] = [new Map<string, Buffer>(), new Map<string, string>()]
  const read = Object.values(places).flatMap((place) => (place ? [join(root, place)] : []))
  if (existsSync(join(root, places.rules))) {
    files.set('rules.md', readHarnessFile('rules.md', join(root, places.rules)))
    for (const file of agent.imports ? importsOf(root, places.rules) : []) {
      const name = relative(resolve(root, dirname(places.rules)), file).replaceAll('/', '%2F')
      files.set(IMPORT_PREFIX + name, Buffer.from(readHarnessText(file)))
      read.push(file)
    }
  }
  for (const part of ['skills', 'agents'] as const) {
    const place = places[part]
    const found: string[] = []
    if (place && existsSync(join(root, place))) pathsUnder(root, place, found)
    for (const file of found) {
      const path = part + file.slice(place?.length)
      files.set(path, readHarnessFile(path, join(root, file)))
      sources.set(path, join(root, dirname(file.slice(0, place?.length))))
    }
  }
  const harness = makeHarness({ name: root, config: { tools: USUAL_TOOLS }, files, sources })
  checkChoices(harness, () => `${root}: `)
  const real = (path: string): string => (existsSync(path) ? realpathSync(path) : path)
  const others = AGENT_FILES.flatMap((path) => spelt(root, path) ?? [])
  return { harness, places, unread: others.filter((path) => !read.map(real).includes(real(join(root, path)))) }
}

/** Where a write to the path would land. */
function destinationOf(path: string): string {
  if (lstatSync(path, { throwIfNoEntry: false }) && !existsSync(path)) {
    throw new PawlError('input', `${path} is a link to nothing. Mend it or remove it.`)
  }
  return existsSync(path) ? realpathSync(path) : join(destinationOf(dirname(path)), basename(path))
}

/** With the byte-order mark, line endings and mode that the file had. */
function rewrite(file: string, bytes: Buffer): void {
  const mode = statSync(file, { throwIfNoEntry: false })?.mode
  const before = mode && /\.md$/i.test(file) ? readFileSync(file, 'utf8') : ''
  const text = before.includes('\r\n') ? bytes.toString().replaceAll('\n', '\r\n') : bytes
  writeWhole(file, before.startsWith('\ufeff') ? `\ufeff${text}` : text)
  if (mode) chmodSync(file, mode)
}

/**
 * Makes the repository read as this harness, and returns the paths that changed. A link stays a link. `like` says where
 * the files go in a folder that has none yet.
 */
export function writeRepository(root: string, harness: Harness, agent: Agent, like?: Parts<string>): string[] {
  const present = readRepository(root, agent)
  const { files } = present.harness
  const places = (files.size === 0 && like) || present.places
  const changes = [...new Set([...files.keys(), ...harness.files.keys()])].flatMap((path) => {
    const imported = importPlace(path, places.rules)
    // An imported file is the repository's own, and is only ever added.
    const place = imported && !existsSync(join(root, imported)) ? imported : placeOf(path, places)
    const bytes = harness.files.get(path)
    if (!place || (bytes && files.get(path)?.equals(bytes))) return []
    const file = destinationOf(resolve(root, place))
    if (!files.has(path) && isFile(file) && readFileSync(file, 'utf8').trim()) {
      throw new PawlError('input', `${join(root, place)} is no part of the harness there, and would be lost.`)
    }
    if (isWithin(destinationOf(resolve(root)), file)) return [{ place, file, bytes }]
    throw new PawlError('input', `${join(root, place)} is a link to ${file}, and Pawl writes nothing outside ${root}.`)
  })
  for (const { file, bytes } of changes) bytes ? rewrite(file, bytes) : rmSync(file)
  return changes.map(({ place }) => place)
}
