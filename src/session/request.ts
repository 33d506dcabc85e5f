import type { SessionEvent, Snapshot } from './events.js'
import { asPlainChat, blockPrefill } from './fenced.js'
import type { Message, Request } from './messages.js'
import { applyChange } from './surface.js'

/** All that the next request depends on. Live sessions and rebuilt ones advance it with the same function. */
export interface RequestState {
  snapshot?: Snapshot
  messages: Message[]
  answeredThisTurn: boolean
}

export function emptyState(): RequestState {
  return { messages: [], answeredThisTurn: false }
}

export function advance(state: RequestState, event: SessionEvent): void {
  if (event.type === 'snapshot') state.snapshot = event.data
  if (event.type === 'turn/start') state.answeredThisTurn = false
  if (event.type === 'response') state.answeredThisTurn = true
  if (event.surface) applyChange(state.messages, event.surface)
}

export function requestOf({ snapshot, messages, answeredThisTurn }: RequestState): Request {
  if (!snapshot) throw new Error('A request needs a snapshot before it in the log')
  const { model, system, tools } = snapshot
  if (model.toolCalls !== 'fenced') return { model, system, tools, messages: [...messages] }
  // Only the first reply is started for the model: one that must always write a block could never finish.
  const prefill = model.blockTokens && !answeredThisTurn ? { prefill: blockPrefill(model.blockTokens) } : {}
  return { model, system, tools: [], messages: asPlainChat(messages), ...prefill }
}

/** The nth request of a session, from 1, as it was sent. */
export function requestAt(events: readonly SessionEvent[], n: number): Request | undefined {
  const state = emptyState()
  let requests = 0
  for (const event of events) {
    advance(state, event)
    if (event.type === 'request' && ++requests === n) return requestOf(state)
  }
  return undefined
}
