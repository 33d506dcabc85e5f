import { isUtf8 } from 'node:buffer'
import { spawnSync } from 'node:child_process'
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, sep } from 'node:path'
import type { Task } from '../../eval/suite/suite.js'
import { PawlError } from '../../kernel/errors.js'
import { overlap, wordsOf } from '../../kernel/text.js'
import type { SessionLog } from '../../session/events.js'
import type { SessionStore } from '../../session/session.js'
import { transcriptOf } from '../../session/turns.js'

const MOST_TASKS = 10
const SESSIONS_READ = 500
const LIMITS = { files: 5000, bytes: 32 * 2 ** 20, fileBytes: 2 ** 20 }

/** From 0 to 1, by the log alone: errors, bad endings, further turns and many steps. */
function hardnessOf({ events }: SessionLog): number {
  const errors = transcriptOf(events).filter((message) => message.role === 'tool' && message.isError).length
  const endings = events.filter((event) => event.type === 'turn/end')
  const bad = endings.filter(({ data }) => data.status !== 'completed').length
  const trouble =
    errors +
    3 * bad +
    2 * Math.max(0, endings.length - 1) +
    events.filter(({ type }) => type === 'response').length / 10
  return trouble / (trouble + 4)
}

/** Text files only. Hidden ones are left out, since they often hold keys. */
function textFilesIn(root: string): Record<string, string> {
  const files = new Map<string, string>()
  let size = 0
  const folders = ['']
  for (const folder of folders) {
    for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
      const path = folder + entry.name
      if (entry.name.startsWith('.') || entry.name === 'node_modules') continue
      if (entry.isDirectory()) folders.push(`${path}/`)
      const bytes =
        entry.isFile() && statSync(join(root, path)).size <= LIMITS.fileBytes && readFileSync(join(root, path))
      if (bytes && isUtf8(bytes)) size += files.set(path, bytes.toString()) && bytes.length
      if (size > LIMITS.bytes || files.size + folders.length > LIMITS.files) {
        const limit = `${LIMITS.files} files and folders or ${LIMITS.bytes / 2 ** 20} MB of text`
        throw new PawlError('input', `A past session's folder has over ${limit}, which is the limit. Narrow --past.`)
      }
    }
  }
  return Object.fromEntries(files)
}

/** The folder at its last commit before a time or, outside git, as it is now. */
function filesAt(folder: string, time: string): Record<string, string> {
  const git = (...args: string[]): string =>
    spawnSync('git', args, { cwd: folder, encoding: 'utf8' }).stdout?.trim() ?? ''
  const commit = git('rev-list', '-1', `--before=${time}`, 'HEAD')
  if (!commit) return textFilesIn(folder)
  const copy = mkdtempSync(join(tmpdir(), 'pawl-past-'))
  try {
    git('clone', '--quiet', '--shared', '--no-checkout', git('rev-parse', '--show-toplevel'), copy)
    git('-C', copy, 'checkout', '--quiet', commit)
    const within = join(copy, git('rev-parse', '--show-prefix'))
    return existsSync(within) ? textFilesIn(within) : {}
  } finally {
    rmSync(copy, { recursive: true, force: true })
  }
}

/** Hard and varied sessions that the user ran in or under a folder, as tasks that check nothing. */
export function pastTasks(sessions: SessionStore, under: string): Task[] {
  const open = sessions
    .list()
    .filter(
      ({ kind, folder = '' }) => kind === 'run' && join(folder, sep).startsWith(join(under, sep)) && existsSync(folder),
    )
    .slice(0, SESSIONS_READ)
    .map(({ id }) => {
      const log = sessions.read(id)
      const prompt = transcriptOf(log.events)[0]?.content ?? ''
      return { header: log.header, prompt, words: new Set(wordsOf(prompt)), hardness: hardnessOf(log) }
    })
  const chosen: typeof open = []
  const merit = ({ words, hardness }: (typeof open)[number]): number =>
    hardness - Math.max(0, ...chosen.map((other) => overlap(words, other.words)))
  while (chosen.length < MOST_TASKS) {
    const unused = open.filter(({ prompt }) => prompt && !chosen.some((other) => other.prompt === prompt))
    const [best] = unused.sort((a, b) => merit(b) - merit(a))
    if (!best) break
    chosen.push(best)
  }
  if (chosen.length === 0) {
    throw new PawlError(
      'input',
      `No "pawl run" session was made in or under ${under}. Run some, or name their folder with --past.`,
    )
  }
  return chosen.map(({ header: { id, folder = '', createdAt }, prompt }) => {
    return { id, prompt, files: filesAt(folder, createdAt), expect: {}, split: 'held-in', mustPass: false }
  })
}
