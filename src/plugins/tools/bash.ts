import { z } from 'zod'
import type { Plugin } from '../../kernel/plugin.js'
import { workspaceTool } from './workspace-tool.js'

const DEFAULT_SECONDS = 120
const MAX_SECONDS = 3600

export const bash: Plugin = workspaceTool({
  name: 'bash',
  description:
    'Run a command in a persistent bash shell: the folder and variables carry over to the next call. ' +
    'There is no terminal or input. Returns stdout and stderr together.',
  parameters: z.object({
    command: z.string(),
    timeout: z.number().positive().max(MAX_SECONDS).optional().describe(`Seconds; ${DEFAULT_SECONDS} by default`),
  }),
  async run({ command, timeout = DEFAULT_SECONDS }, workspace, signal) {
    const { output, exitCode, timedOut } = await workspace.run(command, { timeoutMs: timeout * 1000, signal })
    if (exitCode === 0) return output || '(no output)'
    const killed = `${timedOut ? `timed out after ${timeout} s` : 'killed'}; the next command gets a new shell`
    const note = `[${exitCode === null ? killed : `exit code ${exitCode}`}]`
    return { content: `${output.trimEnd()}\n${note}`.trimStart(), isError: true }
  },
})
