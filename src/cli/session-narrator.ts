import { diffLines } from 'diff'
import type { Ending } from '../agent/agent.js'
import { counted, oneLine } from '../kernel/text.js'
import type { Delta } from '../models/model.js'
import { duration, spending } from '../report/format.js'
import { callLine, changeOf, roundText, swapText } from '../report/session.js'
import type { SessionEvent } from '../session/events.js'
import type { ToolCall, ToolMessage } from '../session/messages.js'
import { isLive, note, status, stream } from './terminal.js'

/** Their arguments are shown in full by other means. */
const OWN_DISPLAY = ['todo', 'plan', 'ask']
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
  const rows = content.trim().split('\n')
  // A failure's cause is mostly at its end.
  const shown = isError ? rows.slice(-3) : name === 'todo' ? rows : rows.slice(0, 1)
  const more = rows.length > shown.length ? ` (of ${counted(rows.length, 'line')})` : ''
  const width = Math.max(20, (process.stderr.columns || 160) - 4 - more.length)
  note(shown.map((row) => `  ${isError ? '! ' : ''}${oneLine(row, width)}`).join('\n') + more, isError ? 'red' : 'dim')
}

/** Tells what an agent does, as its events come. Each result stands under its call, also when calls run together. */
export function sessionNarrator(): (event: SessionEvent) => void {
  let calls: ToolCall[] = []
  let announced: ToolCall | undefined

  function announce(id: string): void {
    announced = calls.find((call) => call.id === id)
    if (announced) note(`> ${OWN_DISPLAY.includes(announced.name) ? announced.name : callLine(announced)}`, 'cyan')
  }

  return (event) => {
    const message = event.surface?.messages[0]
    if (event.type === 'request') status('Waiting for the model…')
    if (event.type === 'response' || event.type === 'turn/end') status('')
    if (event.type === 'response' && message?.role === 'assistant') calls = message.toolCalls ?? []
    if (event.type === 'tool/start' && !announced) announce(event.data.callId)
    if (event.type === 'tool/result' && message?.role === 'tool') {
      if (announced?.id !== message.callId) announce(message.callId)
      showResult(message)
      if (isLive && announced && !message.isError) showDiff(announced)
      announced = undefined
    }
    if (event.type === 'code/call') note(`  > ${callLine(event.data.call)}`, 'dim')
    if (event.type === 'agent/start') note(`  + ${event.data.name}: ${event.data.task}`, 'dim')
    if (event.type === 'ralph/round') note(`  ${roundText(event.data)}`)
    if (event.type === 'plugin/swap') note(swapText(event.data), 'dim')
    if (event.type === 'request/retry') note(`${event.data.error} Trying again in ${duration(event.data.waitMs)}.`)
    if (event.type === 'compaction') note(`Made room in the context window, by ${event.data.by}.`, 'dim')
    if (event.type === 'warning') note(`Warning: ${event.data.text}`, 'yellow')
  }
}

export function endingLine({ status, steps, usage, ms }: Ending): string {
  return `${status}: ${counted(steps, 'step')}, ${spending(usage)}, ${duration(ms)}`
}
