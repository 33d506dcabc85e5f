import { join } from 'node:path'
import { stringify } from 'yaml'
import { type Described, parseDescribed } from '../kernel/front-matter.js'
import type { Skill } from '../plugins/skills.js'
import { type Harness, textOf } from './harness.js'

export const SKILL_FILE = /^skills\/([^/]+)\/SKILL\.md$/i
export const AGENT_FILE = /^agents\/([^/]+)\.md$/i

/** Named by its file or folder. */
export interface Document extends Described {
  name: string
  path: string
}

function documentsOf(harness: Harness, pattern: RegExp): Document[] {
  return [...harness.files.keys()].flatMap((path) => {
    const name = pattern.exec(path)?.[1]
    if (!name) return []
    return [{ name, path, ...parseDescribed(textOf(harness, path), join(harness.sources.get(path) ?? '', path)) }]
  })
}

export function skillsOf(harness: Harness): (Skill & Document)[] {
  return documentsOf(harness, SKILL_FILE).map((skill) => {
    const folder = `skills/${skill.name}/`
    const others = [...harness.files].filter(([path]) => path.startsWith(folder) && path !== skill.path)
    return { ...skill, files: new Map(others.map(([path, bytes]) => [path.slice(folder.length), bytes])) }
  })
}

export function agentsOf(harness: Harness): Document[] {
  return documentsOf(harness, AGENT_FILE)
}

export function documentText({ name, description, body }: Pick<Document, 'name' | 'description' | 'body'>): string {
  return `---\n${stringify({ name, description }, { lineWidth: 0 })}---\n${body.trim()}\n`
}
