// A log, folded into what a reader is shown.
import {
  duration,
  type Image,
  roundText,
  type SessionEvent,
  summarise,
  swapText,
  type ToolCall,
  type TurnSummary,
} from '../pawl.js'

export interface CallEntry {
  kind: 'call'
  call: ToolCall
  result?: { content: string; isError?: boolean; images?: Image[] }
  /** The calls that its program made. */
  inner: CallEntry[]
  /** The sessions of the agents that it started. */
  agents: string[]
  approved?: boolean
}

type Content =
  | CallEntry
  | { kind: 'user' | 'harness' | 'reasoning' | 'reply' | 'notice' | 'warning'; text: string }
  | { kind: 'ending'; turn: number; summary: TurnSummary }

/** `seq` is of the event that it came from. */
export type Entry = Content & { seq: number }

function noticeOf({ type, data }: SessionEvent): string | undefined {
  switch (type) {
    case 'examples':
      return data.count > 0 ? 'Worked examples come first. The trajectory shows them.' : undefined
    case 'outside/agent':
      return `The agent is ${data.name} ${data.version}.${data.opaque ? ' Not every call of it shows.' : ''}`
    case 'history':
      return "It starts with its parent's conversation."
    case 'request/retry':
      return `${data.error} Trying again in ${duration(data.waitMs)}.`
    case 'compaction':
      return `Made room in the context window, by ${data.by}.`
    case 'policy/fired':
      return `${data.name} fired.`
    case 'plugin/swap':
      return swapText(data)
    case 'ralph/round':
      return roundText(data)
    case 'image/withdrawn':
      return `The model could not take an image: ${data.error}`
    default:
      return undefined
  }
}

export function entriesOf(events: readonly SessionEvent[]): Entry[] {
  const entries: Entry[] = []
  /** Servers reuse call ids, so this holds the latest call of each. */
  const calls = new Map<string, CallEntry>()
  let working: CallEntry | undefined
  let [turn, turnStart] = [0, 0]

  for (const event of events) {
    const { seq, type, data } = event
    const message = event.surface?.messages[0]
    const say = (kind: Exclude<Content['kind'], 'call' | 'ending'>, text?: string): unknown =>
      text && entries.push({ seq, kind, text })
    const addCall = (call: ToolCall, list: Entry[] | CallEntry[] = entries): void => {
      const entry = { seq, kind: 'call' as const, call, inner: [], agents: [] }
      calls.set(call.id, entry)
      list.push(entry)
    }

    if (type === 'turn/start') turnStart = seq - 1
    else if (type === 'turn/end')
      entries.push({ seq, kind: 'ending', turn: ++turn, summary: summarise(events.slice(turnStart, seq)) })
    else if (type === 'message') say(data.from, message?.content)
    else if (type === 'response' && message?.role === 'assistant') {
      say('reasoning', message.reasoning?.map(({ text }) => text).join('\n\n'))
      say('reply', message.content.trim())
      for (const call of message.toolCalls ?? []) addCall(call)
    } else if (type === 'tool/start') working ??= calls.get(data.callId)
    else if (type === 'code/call') addCall(data.call, calls.get(data.by)?.inner)
    else if (type === 'code/result' || type === 'tool/result') {
      const entry = calls.get(data.callId)
      if (entry) entry.result = type === 'code/result' ? data : message
      if (entry === working) working = undefined
    } else if (type === 'agent/start') working?.agents.push(data.session)
    else if (type === 'approval' && working) working.approved = data.granted
    else if (type === 'approval') say('notice', `${data.granted ? 'Approved' : 'Not approved'}: ${data.question}`)
    else if (type === 'warning') say('warning', data.text)
    else say('notice', noticeOf(event))
  }
  return entries
}
