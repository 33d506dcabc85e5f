import type { Command } from 'commander'
import { type AgentFlags, agentFlags } from '../conversation.js'
import { withRuntime } from '../runtime.js'

export function addAcp(program: Command): void {
  const command = program
    .command('acp')
    .description('serve an editor on stdin and stdout, by the Agent Client Protocol')
    .action(async (flags: AgentFlags) => {
      const { serveEditor } = await import('../acp/server.js')
      await withRuntime((runtime) => serveEditor(runtime, flags))
    })
  agentFlags(command)
}
