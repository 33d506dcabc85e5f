import { z } from 'zod'
import { oneLine } from './text.js'
import { validate } from './validate.js'
import { parseYaml } from './yaml.js'

const FRONT_MATTER = /^(---[ \t]*\n(?:[\s\S]*?\n)?)---[ \t]*(?:\n|$)/

/** Not YAML, but what people write, and other agents take. */
const UNQUOTED_COLON = /^(description:[ \t]+)(\w.*: .*)$/m

/** Other agents read these files too, so keys that Pawl does not use are let be. */
const frontSchema = z.object({
  description: z.string().optional(),
  tools: z.union([z.array(z.string()), z.string().transform((names) => names.split(/[,\s]+/))]).optional(),
})

/** A skill or a sub-agent: Markdown with optional front matter. */
export interface Described {
  description: string
  tools?: string[]
  body: string
}

export function parseDescribed(text: string, path: string): Described {
  const [whole = '', front = ''] = FRONT_MATTER.exec(text) ?? []
  const quoted = front.replace(UNQUOTED_COLON, (_line, key: string, value: string) => key + JSON.stringify(value))
  const { data, place } = parseYaml(quoted, path, { literal: true })
  const body = text.slice(whole.length).trim()
  const { description = oneLine(body, 120), tools } = validate(data, frontSchema, place)
  return { description, tools: tools?.map((tool) => tool.toLowerCase()), body }
}
