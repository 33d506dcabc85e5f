import { fillTemplate, readPrompt } from '../agent/prompt.js'
import { messageOf } from '../kernel/errors.js'
import { decodeText } from '../kernel/files.js'
import type { Plugin } from '../kernel/plugin.js'
import { counted } from '../kernel/text.js'

const FILE_NAME = /^(?:agents|claude)\.md$/i
const MAX_CHARACTERS = 40_000

/** Puts AGENTS.md and CLAUDE.md in the prompt. They are read once, so that the prompt stays cacheable. */
export const projectInstructions: Plugin = {
  name: 'project-instructions',
  inject: ['prompt', 'workspace', 'session'],
  async apply({ prompt, workspace: { files }, session }) {
    async function read(name: string): Promise<string> {
      const text = decodeText(await files.read(name), 'It').replaceAll('\r\n', '\n')
      if (text.length > MAX_CHARACTERS) throw new Error(`It is over ${counted(MAX_CHARACTERS, 'character')}.`)
      return text.trim()
    }

    // One is often a link to the other.
    const seen = new Set([''])
    for (const { name } of (await files.list('.')).filter(({ name }) => FILE_NAME.test(name))) {
      const text = await read(name).catch((error: unknown) => {
        session.append({ type: 'warning', data: { text: `${name} is left out. ${messageOf(error)}` } })
        return ''
      })
      if (seen.has(text)) continue
      seen.add(text)
      prompt.add({ name, order: 200, text: fillTemplate(readPrompt('project-instructions'), { name, text }) })
    }
  },
}
