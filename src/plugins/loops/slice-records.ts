// A finished turn as a short record.
import { clip, oneLine } from '../../kernel/text.js'
import { callsIn } from '../../session/calls.js'
import type { SessionEvent } from '../../session/events.js'
import type { Message, ToolCall } from '../../session/messages.js'
import { askedIn, summarise } from '../../session/turns.js'
import { onlyLooks } from '../call-kinds.js'
import { sizeOf } from '../compaction/cuts.js'

const TEXT_CHARACTERS = 1500
const MOST_FILES = 30
const MOST_COMMANDS = 5
/** Old records go in batches, since each change at the start costs the provider's cache. */
const DROPPED_TOGETHER = 10
const FILE_CHANGES = new Map(Object.entries({ write: 'written', edit: 'edited', editor: 'edited', delete: 'deleted' }))

function recordOf(turn: SessionEvent[], index: number): Message {
  const { status = 'crashed', answer } = summarise(turn)
  const changes = callsIn(turn).filter(({ call }) => !onlyLooks(call))
  const change = ({ name, arguments: { path } }: ToolCall): [string, string][] =>
    FILE_CHANGES.has(name) ? [[oneLine(String(path), 200), FILE_CHANGES.get(name) as string]] : []
  const files = [...new Map(changes.flatMap(({ call, failed }) => (failed ? [] : change(call))))]
  const commands = changes.flatMap(({ call: { name, arguments: input }, failed }) =>
    name === 'bash' ? [`${oneLine(String(input.command), 160)}${failed ? ' [failed]' : ''}`] : [],
  )
  const left = Math.max(0, files.length - MOST_FILES) + Math.max(0, commands.length - MOST_COMMANDS)
  const record = {
    request: clip(askedIn(turn).join('\n\n'), TEXT_CHARACTERS),
    ...(files.length > 0 && { files: Object.fromEntries(files.slice(-MOST_FILES)) }),
    ...(commands.length > 0 && { commands: commands.slice(-MOST_COMMANDS) }),
    ...(left > 0 && { changesLeftOut: left }),
    answer: clip(answer, TEXT_CHARACTERS),
    status,
  }
  return { role: 'user', content: `Record of turn ${index + 1}: ${JSON.stringify(record)}` }
}

/** The records of the newest turns that fit this many tokens. */
export function recordsOf(turns: SessionEvent[][], room: number): Message[] {
  const records = turns.map(recordOf)
  let dropped = 0
  while (dropped < records.length - 1 && sizeOf(records.slice(dropped)) > room) {
    dropped += records.length - dropped > 2 * DROPPED_TOGETHER ? DROPPED_TOGETHER : 1
  }
  const notice: Message = { role: 'user', content: `Turns 1 to ${dropped} are left out. \`history\` has them.` }
  return dropped > 0 ? [notice, ...records.slice(dropped)] : records
}
