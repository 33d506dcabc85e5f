import { join } from 'node:path'
import { stringify } from 'yaml'
import { z } from 'zod'
import { oneLine } from '../kernel/text.js'
import { validate } from '../kernel/validate.js'
import { parseYaml } from '../kernel/yaml.js'
import type { Skill } from '../plugins/skills.js'
import { type Harness, textOf } from './harness.js'

export const SKILL_FILE = /^skills\/([^/]+)\/SKILL\.md$/i
export const AGENT_FILE = /^agents\/([^/]+)\.md$/i

const FRONT_MATTER = /^(---[ \t]*\n(?:[\s\S]*?\n)?)---[ \t]*(?:\n|$)/

/** Other agents read these files too, so keys that Pawl does not use are let be. */
const frontSchema = z.object({
  description: z.string().optional(),
  tools: z.union([z.array(z.string()), z.string().transform((names) => names.split(/[,\s]+/))]).optional(),
})

/** Markdown with optional front matter, named by its file or folder. */
export interface Document {
  name: string
  path: string
  description: string
  tools?: string[]
  body: string
}

function documentsOf(harness: Harness, pattern: RegExp): Document[] {
  return [...harness.files.keys()].flatMap((path) => {
    const name = pattern.exec(path)?.[1]
    if (!name) return []
    const text = textOf(harness, path)
    const [whole = '', front = ''] = FRONT_MATTER.exec(text) ?? []
    const { data, place } = parseYaml(front, join(harness.sources.get(path) ?? '', path), { literal: true })
    const body = text.slice(whole.length).trim()
    const { description = oneLine(body, 120), tools } = validate(data, frontSchema, place)
    return [{ name, path, description, tools: tools?.map((tool) => tool.toLowerCase()), body }]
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
