import { z } from 'zod'
import { fillTemplate, readPrompt } from '../agent/prompt.js'
import { defineTool } from '../agent/tools.js'
import type { Plugin } from '../kernel/plugin.js'

export interface Skill {
  name: string
  description: string
  body: string
  /** The other files of its folder. */
  files: Map<string, Buffer>
}

/** Names the skills in the prompt, and lets the model load the one that it needs. */
export function skillsOnDemand(skills: Skill[]): Plugin {
  const tool = defineTool({
    name: 'skill',
    description: "Load a skill's instructions, or with `file` one of its other files.",
    parameters: z.object({ name: z.enum(skills.map(({ name }) => name)), file: z.string().optional() }),
    run({ name, file }) {
      const { body, files } = skills.find((skill) => skill.name === name) as Skill
      const others = [...files.keys()].join(', ')
      if (!file) return others ? `${body}\n\nIts other files: ${others}` : body
      const content = files.get(file)
      if (!content) throw new Error(`The skill has no file "${file}". It has: ${others || 'none'}.`)
      return content.toString()
    },
  })
  return {
    name: 'skills',
    inject: ['prompt', 'tools'],
    apply({ prompt, tools }) {
      const list = skills.map(({ name, description }) => `- ${name}: ${description}`).join('\n')
      prompt.add({ name: 'skills', order: 20, text: fillTemplate(readPrompt('skills'), { skills: list }) })
      tools.add(tool)
    },
  }
}

/** For an agent that could not spend a call on loading one. */
export function skillsInPrompt(skills: Skill[]): Plugin {
  return {
    name: 'skills',
    inject: ['prompt'],
    apply: ({ prompt }) =>
      void prompt.add({ name: 'skills', order: 20, text: skills.map(({ body }) => body).join('\n\n') }),
  }
}
