// What compaction does to a list of messages. Sizes are estimated tokens.
import { CappedOutput } from '../../sandbox/output.js'
import type { Message } from '../../session/messages.js'

/** Low for prose and about right for code and for scripts such as Chinese, so the estimate errs on the safe side. */
const BYTES_PER_TOKEN = 3
const PRUNED = '[Removed to save room. Run it again if you need it.]'
const IMAGE_TOKENS = 1600
const SHORT_RESULT = 300

const sizeOfText = (text: string): number => Buffer.byteLength(text) / BYTES_PER_TOKEN
const sizes = new WeakMap<object, number>()

/** For what the log holds, which never changes. */
export function sizeOf(logged: readonly object[]): number {
  return logged.reduce((total: number, value) => {
    const size = sizes.get(value) ?? sizeOfText(JSON.stringify(value)) + ('images' in value ? IMAGE_TOKENS : 0)
    sizes.set(value, size)
    return total + size
  }, 0)
}

/** The text, less as much of its middle as is over the size. */
export function fitted(text: string, size: number): string {
  const over = sizeOfText(JSON.stringify(text)) / size
  return over > 1 ? new CappedOutput(text.length / over).add(text).toString() : text
}

/** Where the newest messages that fit the size begin. Never between a call and its result, nor after an unanswered message. */
export function recentStart(messages: readonly Message[], size: number): number {
  let start = messages.findLastIndex(({ role }) => role !== 'user') + 1
  let used = 0
  for (let index = messages.length - 1; index >= 0; index--) {
    const message = messages[index] as Message
    used += sizeOf([message])
    if (used > size) break
    if (message.role !== 'tool') start = Math.min(start, index)
  }
  return start
}

export function pruned(messages: readonly Message[]): Message[] {
  return messages.map((message) =>
    message.role === 'tool' && (message.images || message.content.length > SHORT_RESULT)
      ? { role: 'tool', callId: message.callId, name: message.name, content: PRUNED }
      : message,
  )
}

export function messageRecord(message: Message): string {
  if (message.role === 'user') return `To the agent: ${message.content}`
  if (message.role === 'tool') return `${message.isError ? 'Error' : 'Result'}: ${message.content}`
  const calls = (message.toolCalls ?? []).map(
    (call) => `The agent called ${call.name} ${JSON.stringify(call.arguments)}`,
  )
  return [message.content && `The agent: ${message.content}`, ...calls].filter(Boolean).join('\n')
}

/** The messages as a text of about this size. What the agent was told, an earlier summary included, is cut last. */
export function recordWithin(messages: readonly Message[], size: number): string {
  const told = Math.min(size / 2, sizeOf(messages.filter(({ role }) => role === 'user')))
  const share = Math.max(SHORT_RESULT / BYTES_PER_TOKEN, (size - told) / messages.length)
  const records = messages.map((message) => fitted(messageRecord(message), message.role === 'user' ? size / 2 : share))
  return fitted(records.join('\n\n'), size)
}
