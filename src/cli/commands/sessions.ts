import type { Command } from 'commander'
import { messageOf, PawlError } from '../../kernel/errors.js'
import { counted } from '../../kernel/text.js'
import { lines, table } from '../../report/format.js'
import { requestText, sessionText, snapshotText, textDiff, timelineText } from '../../report/session.js'
import { statsOf, statsText } from '../../report/stats.js'
import type { SessionEvent, SessionHeader } from '../../session/events.js'
import { forkSession } from '../../session/fork.js'
import type { Request } from '../../session/messages.js'
import { titleOf } from '../../session/records.js'
import { requestAt } from '../../session/request.js'
import { firstMatch, type Match } from '../../session/search.js'
import type { SessionStore } from '../../session/session.js'
import { timelineOf } from '../../session/timeline.js'
import { askedIn, outsideAgentIn, summarise } from '../../session/turns.js'
import { integer, jsonFlag, oneOf } from '../flags.js'
import { EXIT, withRuntime } from '../runtime.js'
import { note, print, printJson } from '../terminal.js'

interface Flags {
  json?: boolean
  kind?: string
  limit?: number
  turn?: number
}

const TABLE_ROWS = 30

function withStore(work: (store: SessionStore) => void): Promise<void> {
  return withRuntime(async ({ host }) => {
    work(host.sessions)
    return EXIT.success
  })
}

const headersIn = (store: SessionStore, { kind }: Flags): SessionHeader[] =>
  store.list().filter((header) => !kind || header.kind === kind)

const mostShown = ({ limit, json }: Flags): number => limit ?? (json ? Infinity : TABLE_ROWS)

/** One session that cannot be read must not hide the others. */
function eventsOrWarn(store: SessionStore, id: string): readonly SessionEvent[] | undefined {
  try {
    return store.read(id).events
  } catch (error) {
    note(`Warning: ${messageOf(error)}`)
    return undefined
  }
}

function list(store: SessionStore, flags: Flags): void {
  const all = headersIn(store, flags)
  const shown = all.slice(0, mostShown(flags)).map((header) => {
    const events = eventsOrWarn(store, header.id)
    // An editor opens a session before it has a task.
    const title = header.title || titleOf(askedIn(events ?? [])[0] ?? '')
    return { ...header, title, status: events ? (summarise(events).status ?? 'unfinished') : 'unreadable' }
  })
  const rows = shown.map(({ id, createdAt, kind, status, title }) => [
    id,
    createdAt.slice(0, 16).replace('T', ' '),
    kind,
    status,
    title,
  ])
  const more = all.length > shown.length && `... and ${all.length - shown.length} older; --limit shows more.`
  if (flags.json) printJson(shown)
  else if (all.length === 0) print('No sessions yet.')
  else print(lines(table([['id', 'started (UTC)', 'kind', 'status', 'task'], ...rows], 5), more))
}

function search(store: SessionStore, phrase: string, flags: Flags): void {
  if (!phrase.trim()) throw new PawlError('input', 'The phrase is empty. Say what to look for.')
  const found: (Match & Pick<SessionHeader, 'id' | 'title'>)[] = []
  for (const { id, title } of headersIn(store, flags)) {
    const match = firstMatch(eventsOrWarn(store, id) ?? [], phrase)
    if (match && found.push({ id, title, ...match }) >= mostShown(flags)) break
  }
  const more = found.length >= mostShown(flags) && '... older sessions were not searched; --limit goes further.'
  if (flags.json) printJson(found)
  else if (found.length === 0) print('No session holds that.')
  else print(lines(...found.map(({ id, title, role, excerpt }) => `${id}  ${title}\n  ${role}: ${excerpt}`), more))
}

function stats(store: SessionStore, ids: string[], flags: Flags): void {
  function* logs(): Generator<readonly SessionEvent[]> {
    for (const id of ids) yield store.read(id).events
    if (ids.length > 0) return
    for (const { id } of headersIn(store, flags).slice(0, flags.limit)) yield eventsOrWarn(store, id) ?? []
  }
  const groups = statsOf(logs())
  if (flags.json) printJson(groups)
  else print(statsText(groups))
}

function show(store: SessionStore, id: string, { json }: Flags): void {
  const log = store.read(id)
  if (json) printJson(log)
  else print(sessionText(log))
}

function timeline(store: SessionStore, id: string, { json }: Flags): void {
  const steps = timelineOf(store.read(id).events)
  if (json) printJson(steps)
  else print(timelineText(steps))
}

function rebuild(store: SessionStore, id: string, n?: number): Request {
  const { events } = store.read(id)
  const outside = outsideAgentIn(events)
  if (outside)
    throw new PawlError('input', `${outside.name} built the requests of this session, and they are not kept.`)
  const made = events.filter(({ type }) => type === 'request').length
  const rebuilt = requestAt(events, n ?? made)
  if (rebuilt) return rebuilt
  throw new PawlError('input', `Session ${id} has ${counted(made, 'request')}, so there is no request ${n ?? 1}.`)
}

function request(store: SessionStore, id: string, n: number, { json }: Flags): void {
  const rebuilt = rebuild(store, id, n)
  if (json) printJson(rebuilt)
  else print(requestText(rebuilt))
}

function diff(store: SessionStore, before: string, after: string, { json }: Flags): void {
  function named(name: string): Request {
    const [, id = name, n] = /^(.*):(\d+)$/.exec(name) ?? []
    return rebuild(store, id, n ? Number(n) : undefined)
  }
  const patch = textDiff([before, after], snapshotText(named(before)), snapshotText(named(after)))
  if (json) printJson({ diff: patch })
  else print(patch.trimEnd() || 'The settings, the system prompt and the tools are the same.')
}

function fork(store: SessionStore, id: string, { json, turn }: Flags): void {
  const header = forkSession(store, id, turn)
  if (json) printJson(header)
  else print(header.id)
  note(`Go on with: pawl run --resume ${header.id} "TASK". Your files are as they were before this command.`)
}

export function addSessions(program: Command): void {
  const sessions = program.command('sessions').description('look at logged sessions')
  const withFilters = (command: Command): Command =>
    command
      .option(
        '--kind <kind>',
        'only run, trial, proposer, subagent or replay',
        oneOf(['run', 'trial', 'proposer', 'subagent', 'replay']),
      )
      .option('--limit <n>', 'the most to list', integer(1))
  withFilters(sessions.command('list'))
    .description('list sessions, newest first')
    .action((flags: Flags) => withStore((store) => list(store, flags)))
  withFilters(sessions.command('search <phrase>'))
    .description('find the sessions in which a phrase was said, run or returned')
    .action((phrase: string, flags: Flags) => withStore((store) => search(store, phrase, flags)))
  withFilters(sessions.command('stats [ids...]'))
    .description("count requests, tokens, calls and programs' errors, for each harness and model")
    .action((ids: string[], flags: Flags) => withStore((store) => stats(store, ids, flags)))
  sessions
    .command('show <id>')
    .description('show what happened in a session')
    .action((id: string, flags: Flags) => withStore((store) => show(store, id, flags)))
  sessions
    .command('timeline <id>')
    .description('show the time and the tokens of each step')
    .action((id: string, flags: Flags) => withStore((store) => timeline(store, id, flags)))
  sessions
    .command('request <id>')
    .description('show exactly what the model saw, rebuilt from the log')
    .argument('<n>', 'which request, from 1', integer(1))
    .action((id: string, n: number, flags: Flags) => withStore((store) => request(store, id, n, flags)))
  sessions
    .command('diff')
    .description("compare two requests' settings, system prompts and tools")
    .argument('<before>', "ID:N, or ID for a session's last request")
    .argument('<after>')
    .action((before: string, after: string, flags: Flags) => withStore((store) => diff(store, before, after, flags)))
  sessions
    .command('fork <id>')
    .description('copy a session up to the end of a turn, to go on from there')
    .option('--turn <n>', 'which turn, from 1 (default: the last that finished)', integer(1))
    .action((id: string, flags: Flags) => withStore((store) => fork(store, id, flags)))
  sessions.commands.forEach(jsonFlag)
}
