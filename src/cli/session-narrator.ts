import { diffLines } from 'diff'
import type { Ending } from '../agent/agent.js'
import { counted, oneLine } from '../kernel/text.js'
import type { Delta } from '../models/model.js'
import { duration, spending } from '../report/format.js'
import { callLine, changeOf } from '../report/session.js'
import type { SessionEvent } from '../session/events.js'
import type { ToolCall, ToolMessage } from '../session/messages.js'
import { isLive, note, stream } from './terminal.js'

const MOST_DIFF_LINES = 40
const MOST_EDIT_LENGTH = 2000

export function showDelta({ kind, text }: Delta): void {
  if (isLive) stream(text, kind === 'reasoning')
}

export function showDiff(call: ToolCall): void {
  const change = changeOf(call)
  const parts =
    (change && diffLines(change.before, change.after, { maxEditLength: MOST_EDIT_LENGTH, ignoreNewlineAtEof: true })) ??
    []
  const rows = parts.flatMap(({ value, added, removed }) =>
    value
      .replace(/\n$/, '')
      .split('\n')
      .map(
        (line) =>
          [`  ${added ? '+' : removed ? '-' : ' '} ${line}`, added ? 'green' : removed ? 'red' : 'dim'] as const,
      ),
  )
  if (change && call.name === 'write') note(`  All of ${change.path}, in place of anything that was there:`, 'dim')
  for (const [row, style] of rows.slice(0, MOST_DIFF_LINES)) note(row, style)
  if (rows.length > MOST_DIFF_LINES) note(`  (${counted(rows.length - MOST_DIFF_LINES, 'more line')})`, 'dim')
}

function showResult({ name, content, isError }: ToolMessage): void {
  const last = content.trimEnd().split('\n').at(-1) ?? ''
  // A failure's cause is mostly at its end.
  const text = isError && content.length > 160 ? `${oneLine(content, 100)} ${oneLine(last, 60)}` : oneLine(content, 160)
  if (name === 'todo' && !isError) note(content.replace(/^/gm, '  '))
  else note(`  ${isError ? '! ' : ''}${text}`, isError ? 'red' : 'dim')
}

/** Tells what an agent does, as its events come. */
export function sessionNarrator(): (event: SessionEvent) => void {
  let calls: ToolCall[] = []
  return (event) => {
    const message = event.surface?.messages[0]
    if (event.type === 'response' && message?.role === 'assistant') {
      calls = message.toolCalls ?? []
      for (const call of calls) note(`> ${callLine(call)}`, 'cyan')
    }
    if (event.type === 'tool/result' && message?.role === 'tool') {
      showResult(message)
      const call = calls.find(({ id }) => id === message.callId)
      if (isLive && call && !message.isError) showDiff(call)
    }
    if (event.type === 'request/retry') note(`${event.data.error} Trying again in ${duration(event.data.waitMs)}.`)
    if (event.type === 'compaction') note(`Made room in the context window, by ${event.data.by}.`, 'dim')
    if (event.type === 'warning') note(`Warning: ${event.data.text}`, 'yellow')
  }
}

export function endingLine({ status, steps, usage, ms }: Ending): string {
  return `${status}: ${counted(steps, 'step')}, ${spending(usage)}, ${duration(ms)}`
}
