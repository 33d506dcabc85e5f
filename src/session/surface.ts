import type { SessionEvent, SurfaceChange } from './events.js'
import type { Message } from './messages.js'

export function fitsSurface({ replace }: SurfaceChange, length: number): boolean {
  return (
    !replace || (replace.every(Number.isInteger) && replace[0] >= 0 && replace[0] <= replace[1] && replace[1] <= length)
  )
}

export function applyChange(messages: Message[], change: SurfaceChange): void {
  const [from, to] = change.replace ?? [messages.length, messages.length]
  messages.splice(from, to - from, ...change.messages)
}

/** The messages that the model would see after these events. */
export function surfaceOf(events: readonly SessionEvent[]): Message[] {
  const messages: Message[] = []
  for (const { surface } of events) if (surface) applyChange(messages, surface)
  return messages
}
