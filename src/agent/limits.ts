import type { Status } from '../session/events.js'
import { tokensOf, type Usage } from '../session/messages.js'

/** What one turn may spend. Time ends it at once; the others are checked before each request. */
export interface Limits {
  steps?: number
  tokens?: number
  seconds?: number
  /** US dollars. */
  cost?: number
}

/** Holds where a harness sets no limit of its own, so that no turn is endless. */
export const DEFAULT_STEPS = 200

/** Thrown to end a turn with a named status, from whatever loop or hook is running. */
export class TurnEnded extends Error {
  constructor(readonly status: Status) {
    super(`The turn ended: ${status}`)
  }
}

export function limitReached(limits: Limits, steps: number, usage: Usage): Status | undefined {
  if (steps >= (limits.steps ?? DEFAULT_STEPS)) return 'step-limit'
  if (tokensOf(usage) >= (limits.tokens ?? Infinity)) return 'token-limit'
  if ((usage.cost ?? 0) >= (limits.cost ?? Infinity)) return 'cost-limit'
  return undefined
}
