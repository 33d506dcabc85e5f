import { z } from 'zod'
import type { Tool } from '../../agent/tools.js'
import type { Plugin } from '../../kernel/plugin.js'
import type { Workspace } from '../../sandbox/workspace.js'

export const pathArgument: z.ZodString = z.string().min(1).describe('Relative to the working folder')

type WorkspaceTool<Input> = Omit<Tool<Input>, 'run'> & {
  run(input: Input, workspace: Workspace, signal: AbortSignal): ReturnType<Tool['run']>
}

/** A plugin that adds one tool, which acts on the agent's workspace. */
export function workspaceTool<Input>(tool: WorkspaceTool<Input>): Plugin {
  return {
    name: tool.name,
    inject: ['tools', 'workspace'],
    apply({ tools, workspace }) {
      tools.add({ ...tool, run: (input: Input, { signal }) => tool.run(input, workspace, signal) })
    },
  }
}
