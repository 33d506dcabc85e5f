import { z } from 'zod'
import { defineTool } from '../../agent/tools.js'
import type { Plugin } from '../../kernel/plugin.js'

const askSchema = z.object({ question: z.string(), choices: z.array(z.string()).max(9).optional() })

export const ask: Plugin = {
  name: 'ask',
  inject: ['tools', 'user'],
  apply({ tools, user: { ask: put } }) {
    if (!put) return
    const tool = defineTool({
      name: 'ask',
      description: 'Ask the user for a decision that is theirs to make, and wait for the answer.',
      parameters: askSchema,
      run: async ({ question, choices }, context) =>
        (await put({ ...context, text: question, choices })) || '(no answer)',
    })
    tools.add(tool)
  },
}
