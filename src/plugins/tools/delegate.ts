import { z } from 'zod'
import { defineTool } from '../../agent/tools.js'
import type { Plugin } from '../../kernel/plugin.js'
import { reportOf } from '../children.js'

const MAX_DEPTH = 2

const delegateSchema = z.object({
  task: z.string(),
  fork: z.boolean().optional().describe('Let it see this conversation. Otherwise it sees only the task'),
})

export const delegate: Plugin = {
  name: 'delegate',
  inject: ['tools', 'children'],
  apply({ tools, children }) {
    if (children.depth >= MAX_DEPTH) return
    const tool = defineTool({
      name: 'delegate',
      description:
        'Hand a job to another agent with your tools and files, and get only its report. This saves your context.',
      parameters: delegateSchema,
      run: async ({ task, fork }, { turn, signal }) => reportOf(await children.runTwin(task, turn, { fork, signal })),
    })
    tools.add(tool)
  },
}
