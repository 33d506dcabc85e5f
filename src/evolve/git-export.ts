import { spawnSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, relative } from 'node:path'
import type { Agent } from '../eval/outside/agents/agent.js'
import { readRepository, writeRepository } from '../eval/outside/repository.js'
import { readFolder, writeFolder } from '../harness/folder.js'
import type { Harness } from '../harness/harness.js'
import type { HarnessLibrary } from '../harness/library.js'
import { PawlError } from '../kernel/errors.js'

export interface Export {
  harnesses: HarnessLibrary
  /** Where the harness lives, or is to live, in a git working tree. */
  folder: string
  branch: string
  /** Keeps the harness as this agent's own files. */
  agent?: Agent
  start: Harness
  steps: { harness: Harness; message: string }[]
}

const START_MESSAGE =
  'Write out the start harness in full\n\nIt behaves as before, and each edit then shows as a plain diff.'

function git(cwd: string, args: string[], input?: string): string {
  const { status, stdout, stderr, error } = spawnSync('git', args, { cwd, input, encoding: 'utf8' })
  if (status === 0) return stdout.trim()
  throw new PawlError('input', `git ${args[0]} failed: ${error?.message ?? stderr.trim()}`)
}

/** Commits the steps to a new branch off HEAD, in a working tree of its own. Returns the commits' ids. */
export function exportSteps({ harnesses, folder, branch, agent, start, steps }: Export): string[] {
  let within = folder
  while (!existsSync(within)) within = dirname(within)
  const path = join(git(within, ['rev-parse', '--show-prefix']), relative(within, folder))
  if (!git(within, ['rev-list', '--max-count=1', '--ignore-missing', 'HEAD'])) {
    throw new PawlError('input', 'The repository has no commit to branch from. Make a first commit, then export again.')
  }
  const tree = join(tmpdir(), `pawl-export-${randomUUID()}`)
  const copy = join(tree, path)

  function commit({ harness, message }: Export['steps'][number]): string[] {
    if (agent) writeRepository(copy, harness, agent)
    else writeFolder(copy, harness)
    git(tree, ['add', '--all', '--force', '--', copy])
    if (!git(tree, ['status', '--porcelain'])) return []
    git(tree, ['commit', '--quiet', '--file=-'], message.replaceAll('\0', ''))
    return [git(tree, ['rev-parse', 'HEAD'])]
  }

  function hashAtHead(): string | undefined {
    if (!agent) return existsSync(copy) && readFolder(copy).size > 0 ? harnesses.load(copy).hash : undefined
    const { files, hash } = readRepository(copy, agent).harness
    return files.size > 0 ? hash : undefined
  }

  git(within, ['worktree', 'add', '--quiet', '--detach', tree, 'HEAD'])
  try {
    if (![undefined, start.hash].includes(hashAtHead())) {
      const advice = 'so the branch would undo changes. Commit the start harness there, or name a new folder'
      throw new PawlError('input', `At HEAD, ${folder} is not the harness that the campaign started from, ${advice}.`)
    }
    const commits = [{ harness: start, message: START_MESSAGE }, ...steps].flatMap(commit)
    git(tree, ['branch', '--', branch])
    return commits
  } finally {
    git(within, ['worktree', 'remove', '--force', tree])
  }
}
