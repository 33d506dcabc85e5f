import { oneLine } from '../kernel/text.js'
import type { SessionEvent } from './events.js'
import type { Message } from './messages.js'
import { transcriptOf } from './turns.js'

export interface Match {
  seq: number
  role: Message['role']
  excerpt: string
}

const BEFORE = 40
const EXCERPT = 120

function textsOf(message: Message): string[] {
  const calls = message.role === 'assistant' ? (message.toolCalls ?? []) : []
  const values = calls.flatMap((call) => Object.values(call.arguments))
  return [message.content, ...values.map((value) => (typeof value === 'string' ? value : JSON.stringify(value)))]
}

/** The first place where this was said, run or returned, in any letter case. */
export function firstMatch(events: readonly SessionEvent[], phrase: string): Match | undefined {
  const sought = phrase.toLowerCase()
  for (const event of events) {
    for (const message of transcriptOf([event])) {
      for (const text of textsOf(message)) {
        const at = text.toLowerCase().indexOf(sought)
        if (at < 0) continue
        const from = Math.max(0, at - BEFORE)
        const excerpt = oneLine(`${from > 0 ? '…' : ''}${text.slice(from, from + 2 * EXCERPT)}`, EXCERPT)
        return { seq: event.seq, role: message.role, excerpt }
      }
    }
  }
  return undefined
}
