// Puts a harness's rules and skills where another agent reads them.
import { dirname, join } from 'node:path'
import { documentText, skillsOf } from '../../harness/documents.js'
import { type Harness, textOf } from '../../harness/harness.js'
import type { Files } from '../../sandbox/workspace.js'
import type { Agent, Parts } from './agents/agent.js'

/** A file that the rules import is kept under this prefix, where no edit can reach it. */
export const IMPORT_PREFIX = 'prompts/imported-'
/** What a repository's harness has for tools, so that a proposer knows what its agent can do. */
export const USUAL_TOOLS = ['bash', 'read', 'write', 'edit']

const DESCRIBED = /^---[ \t]*\n(?:(?!---).*\n)*?description:/

/** Where a file of a harness goes, among these places. Undefined when it has none there. */
export function placeOf(path: string, places: Parts<string>): string | undefined {
  if (path === 'rules.md') return places.rules
  const [, part, rest = ''] = /^(skills|agents)\/(.+)$/s.exec(path) ?? []
  const folder = part && places[part as 'skills' | 'agents']
  return folder ? join(folder, rest) : undefined
}

/** Where a file goes that the rules at this place import. */
export function importPlace(path: string, rules: string): string | undefined {
  if (!path.startsWith(IMPORT_PREFIX)) return undefined
  const place = join(dirname(rules), path.slice(IMPORT_PREFIX.length).replaceAll('%2F', '/'))
  return place.startsWith('..') ? undefined : place
}

function placeInHome(path: string, { imports, inHome }: Agent): string | undefined {
  return placeOf(path, inHome) ?? (imports ? importPlace(path, inHome.rules) : undefined)
}

/** The harness as the agent reads it, by paths in its home. */
export function filesFor(harness: Harness, agent: Agent): Map<string, Buffer> {
  const files = new Map(harness.files)
  // Pawl reads skills leniently, and other agents skip one with another file name or no description.
  for (const skill of skillsOf(harness)) {
    const text = textOf(harness, skill.path)
    files.delete(skill.path)
    files.set(`skills/${skill.name}/SKILL.md`, Buffer.from(DESCRIBED.test(text) ? text : documentText(skill)))
  }
  return new Map(
    [...files].flatMap(([path, bytes]) => {
      const place = placeInHome(path, agent)
      return place ? [[place, bytes]] : []
    }),
  )
}

/** The files, folders and settings of a harness that have no effect on the agent. */
export function ignoredParts({ files, config }: Harness, agent: Agent): string[] {
  const unread = [...files.keys()].filter((path) => !placeInHome(path, agent))
  const { limits: _limits, ...settings } = config
  if (String(settings.tools) === String(USUAL_TOOLS)) delete settings.tools
  const keys = Object.keys(settings).map((key) => `"${key}" in harness.yaml`)
  return [...new Set(unread.map((path) => path.replace(/\/.*/s, '/'))), ...keys]
}

/**
 * Lays the files over a workspace, and returns what takes them out again before grading. Rules go after the task's own,
 * and any other file of the task wins.
 */
export async function layOver(files: Files, placed: Map<string, Buffer>, rules: string): Promise<() => Promise<void>> {
  const undo: (() => Promise<void>)[] = []
  async function makeFolder(path: string): Promise<void> {
    if (path === '.' || (await files.kind(path))) return
    await makeFolder(dirname(path))
    await files.makeFolder(path)
    undo.unshift(async () => ((await files.list(path)).length === 0 ? files.remove(path) : undefined))
  }
  for (const [path, bytes] of placed) {
    const isTaken = await files.kind(path)
    if (isTaken && path !== rules) continue
    const added = isTaken ? `\n${bytes}` : bytes
    await makeFolder(dirname(path))
    await files.write(path, isTaken ? `${await files.read(path)}${added}` : bytes)
    undo.unshift(async () => {
      // What the agent itself wrote in the rules stays, since that may have been its task.
      const left = path === rules ? (await files.read(path)).toString().replace(added.toString(), '') : ''
      await (left || isTaken ? files.write(path, left) : files.remove(path))
    })
  }
  return async () => {
    // The agent may have moved or deleted any of them.
    for (const step of undo) await step().catch(() => {})
  }
}
