import type { SessionEvent } from './events.js'
import type { ToolCall } from './messages.js'

export interface LoggedCall {
  call: ToolCall
  /** Made by a program or a plugin, and not by the model. */
  byCode: boolean
  failed: boolean
}

/** The calls that have a result, in the order of their results. */
export function callsIn(events: readonly SessionEvent[]): LoggedCall[] {
  const made = new Map<string, ToolCall>()
  const calls: LoggedCall[] = []

  function ended({ callId, isError = false }: { callId: string; isError?: boolean }, byCode: boolean): void {
    const call = made.get(callId)
    if (call) calls.push({ call, byCode, failed: isError })
  }

  for (const event of events) {
    const message = event.surface?.messages[0]
    if (event.type === 'response' && message?.role === 'assistant')
      for (const call of message.toolCalls ?? []) made.set(call.id, call)
    if (event.type === 'code/call') made.set(event.data.call.id, event.data.call)
    if (event.type === 'tool/result' && message?.role === 'tool') ended(message, false)
    if (event.type === 'code/result') ended(event.data, true)
  }
  return calls
}
