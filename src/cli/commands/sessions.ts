import type { Command } from 'commander'
import { PawlError } from '../../kernel/errors.js'
import { counted } from '../../kernel/text.js'
import { lines, table } from '../../report/format.js'
import { requestText, sessionText } from '../../report/session.js'
import { requestAt } from '../../session/request.js'
import type { SessionStore } from '../../session/session.js'
import { integer, jsonFlag, oneOf } from '../flags.js'
import { EXIT, withRuntime } from '../runtime.js'
import { print, printJson } from '../terminal.js'

interface Flags {
  json?: boolean
  kind?: string
  limit?: number
}

const TABLE_ROWS = 30

function withStore(work: (store: SessionStore) => void): Promise<void> {
  return withRuntime(async ({ host }) => {
    work(host.sessions)
    return EXIT.success
  })
}

function list(store: SessionStore, { json, kind, limit }: Flags): void {
  const all = store.list().filter((header) => !kind || header.kind === kind)
  const shown = all.slice(0, limit ?? (json ? Infinity : TABLE_ROWS))
  const rows = shown.map(({ id, createdAt, kind, title }) => [
    id,
    createdAt.slice(0, 16).replace('T', ' '),
    kind,
    title,
  ])
  const more = all.length > shown.length && `... and ${all.length - shown.length} older; --limit shows more.`
  if (json) printJson(shown)
  else
    print(
      all.length === 0 ? 'No sessions yet.' : lines(table([['id', 'started (UTC)', 'kind', 'task'], ...rows], 4), more),
    )
}

function show(store: SessionStore, id: string, { json }: Flags): void {
  const log = store.read(id)
  if (json) printJson(log)
  else print(sessionText(log))
}

function request(store: SessionStore, id: string, n: number, { json }: Flags): void {
  const { events } = store.read(id)
  const rebuilt = requestAt(events, n)
  if (!rebuilt) {
    const made = events.filter(({ type }) => type === 'request').length
    throw new PawlError('input', `Session ${id} has ${counted(made, 'request')}, so there is no request ${n}.`)
  }
  if (json) printJson(rebuilt)
  else print(requestText(rebuilt))
}

export function addSessions(program: Command): void {
  const sessions = program.command('sessions').description('look at logged sessions')
  sessions
    .command('list')
    .description('list sessions, newest first')
    .option('--kind <kind>', 'only run, trial, proposer or subagent', oneOf(['run', 'trial', 'proposer', 'subagent']))
    .option('--limit <n>', 'the most to list', integer(1))
    .action((flags: Flags) => withStore((store) => list(store, flags)))
  sessions
    .command('show')
    .description('show what happened in a session')
    .argument('<id>')
    .action((id: string, flags: Flags) => withStore((store) => show(store, id, flags)))
  sessions
    .command('request')
    .description('show exactly what the model saw, rebuilt from the log')
    .argument('<id>')
    .argument('<n>', 'which request, from 1', integer(1))
    .action((id: string, n: number, flags: Flags) => withStore((store) => request(store, id, n, flags)))
  sessions.commands.forEach(jsonFlag)
}
