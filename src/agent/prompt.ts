import { readFileSync } from 'node:fs'
import { packagePath } from '../kernel/files.js'
import { type Plugin, Registry, servicePlugin } from '../kernel/plugin.js'

export interface PromptSection {
  name: string
  /** Lower comes first. `system.md` is 0, `rules.md` is 10, and the default is 100. */
  order?: number
  /** A function is asked before each request. */
  text: string | (() => string)
}

const DEFAULT_ORDER = 100

/** The sections of one agent's system prompt. */
export class Prompt extends Registry<PromptSection> {
  render(): string {
    return this.list()
      .sort((a, b) => (a.order ?? DEFAULT_ORDER) - (b.order ?? DEFAULT_ORDER) || (a.name < b.name ? -1 : 1))
      .map(({ text }) => (typeof text === 'string' ? text : text()).trim())
      .filter(Boolean)
      .join('\n\n')
  }
}

/** A built-in plugin's prompt file. */
export function readPrompt(name: string): string {
  return readFileSync(packagePath('presets', 'prompts', `${name}.md`), 'utf8')
}

/** Fills the `{{name}}` slots of a prompt file in one pass, so that a value is never read as a slot. */
export function fillTemplate(template: string, values: Record<string, string>): string {
  return template.replace(/\{\{(\w+)\}\}/g, (slot, name: string) => values[name] ?? slot).trim()
}

declare module '../kernel/plugin.js' {
  interface Services {
    prompt: Prompt
  }
}

export const prompt: Plugin = servicePlugin('prompt', (ctx, name) => new Prompt(ctx, name))
