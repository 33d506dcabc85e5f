import { z } from 'zod'
import type { CallContext } from '../../agent/tools.js'
import type { Plugin } from '../../kernel/plugin.js'
import type { Workspace } from '../../sandbox/workspace.js'
import { aside, pathArgument, workspaceTool } from './workspace-tool.js'

const MOST_LINES = 200
const SEARCH_MS = 60_000
const NO_MATCH = 1

const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`

/** ripgrep runs in the sandbox, apart from the agent's own shell. */
async function ripgrep(workspace: Workspace, args: string[], path: string, { signal }: CallContext): Promise<string> {
  const kind = await workspace.files.kind(path)
  if (kind !== 'file' && kind !== 'folder') throw new Error(`${path} is ${kind ? 'a link or a device' : 'not there'}.`)
  const place = path.startsWith('-') ? `./${path}` : path
  const command = ['rg', '--hidden', ...args, '--glob', '!.git', place].map(quoted).join(' ')
  // An unconfined shell cannot be read-only, and this command changes nothing.
  const access = workspace.backend === 'none' ? 'workspace-write' : undefined
  const { output, exitCode } = await aside(workspace, access, (shell) =>
    shell.run(command, { timeoutMs: SEARCH_MS, signal }),
  )
  if (exitCode === NO_MATCH && !output) return '(no match)'
  if (exitCode !== 0) throw new Error(exitCode === null ? 'The search took too long. Narrow it.' : output)
  const found = output.trimEnd().replace(/^\.\//gm, '').split('\n')
  const more = found.length > MOST_LINES ? ['[There is more. Narrow the search.]'] : []
  return [...found.slice(0, MOST_LINES), ...more].join('\n')
}

export const glob: Plugin = workspaceTool({
  name: 'glob',
  description: 'Find files by a pattern such as *.ts or src/**/*.test.js.',
  parameters: z.object({ pattern: z.string().min(1), path: pathArgument.optional() }),
  parallel: true,
  run: ({ pattern, path = '.' }, workspace, context) =>
    ripgrep(workspace, ['--files', '--sort', 'path', '--glob', pattern], path, context),
})

export const grep: Plugin = workspaceTool({
  name: 'grep',
  description: 'Search the content of files with ripgrep. Files that git ignores are left out.',
  parameters: z.object({
    pattern: z.string().min(1).describe('A regular expression'),
    path: pathArgument.optional(),
    glob: z.string().optional().describe('Only these files'),
    ignore_case: z.boolean().optional(),
    context: z.number().int().min(0).max(20).optional().describe('Lines around each match'),
  }),
  parallel: true,
  run({ pattern, path = '.', glob: only, ignore_case, context: around }, workspace, context) {
    const args = [
      ...['--line-number', '--with-filename', '--sort', 'path', '--regexp', pattern],
      ...(only ? ['--glob', only] : []),
      ...(ignore_case ? ['--ignore-case'] : []),
      ...(around ? ['-C', String(around)] : []),
    ]
    return ripgrep(workspace, args, path, context)
  },
})
