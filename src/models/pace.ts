// Keeps all who share a ledger within one provider's rate limits.
import { setTimeout as sleep } from 'node:timers/promises'
import { unlessAborted } from '../kernel/abort.js'
import { hashOf } from '../kernel/hash.js'
import { type Request, tokensOf } from '../session/messages.js'
import { type Model, ModelError } from './model.js'
import { estimatedTokens } from './remote/usage.js'
import { MAX_RETRY_AFTER_MS } from './retry.js'

/** The most for one model in a minute. */
export interface Rate {
  requests?: number
  tokens?: number
}

/** Named spans of time, each taken up to some moment. Both methods give the milliseconds that were taken before. */
export interface Ledger {
  /** Takes this much more. Less than 0 gives time back. */
  book(name: string, ms: number): Promise<number>
  /** Takes all the time until this far from now. */
  hold(name: string, ms: number): Promise<number>
}

export interface Pace {
  ledger: Ledger
  rate: Rate
}

export interface PacedModel extends Model {
  /** For how long at least one request was kept waiting. */
  waitedMs(): number
}

const MINUTE_MS = 60_000

export function localLedger(now: () => number = () => performance.now()): Ledger {
  const ends = new Map<string, number>()
  async function take(name: string, extended: (taken: number) => number): Promise<number> {
    const moment = now()
    const taken = Math.max(0, (ends.get(name) ?? 0) - moment)
    ends.set(name, moment + extended(taken))
    return taken
  }
  return {
    book: (name, ms) => take(name, (taken) => taken + ms),
    hold: (name, ms) => take(name, (taken) => Math.max(taken, ms)),
  }
}

/** Spaces the model's requests evenly. When the server asks one of them to wait, all wait. */
export function paced(model: Model, { ledger, rate }: Pace): PacedModel {
  const name = hashOf([model.id, model.origin])
  const bookTokens = (count: number): Promise<number> =>
    ledger.book(`${name}:tokens`, (count * MINUTE_MS) / (rate.tokens ?? Infinity))
  const waits = { open: 0, since: 0, ms: 0 }

  async function awaitTurn(tokens: number, signal: AbortSignal): Promise<void> {
    async function wait(booking: Promise<number>): Promise<boolean> {
      const ms = await booking
      if (ms > 0) await sleep(ms, undefined, { signal })
      return ms > 0
    }
    if (rate.tokens) await wait(bookTokens(tokens))
    // After a pause each request takes a new turn, or all would go at once.
    do {
      if (rate.requests) await wait(ledger.book(`${name}:requests`, MINUTE_MS / rate.requests))
    } while (await wait(ledger.hold(`${name}:pause`, 0)))
  }

  async function admit({ system, tools, messages }: Request, signal: AbortSignal): Promise<number> {
    const tokens = rate.tokens ? estimatedTokens([system, tools, messages]) : 0
    if (waits.open++ === 0) waits.since = performance.now()
    await unlessAborted(awaitTurn(tokens, signal), signal).finally(() => {
      if (--waits.open === 0) waits.ms += performance.now() - waits.since
    })
    return tokens
  }

  return {
    ...model,
    waitedMs: () => waits.ms,
    async generate(request, options) {
      const booked = await admit(request, options.signal)
      // A reply must not be lost, or held up, because the ledger is out of reach.
      try {
        const reply = await model.generate(request, options)
        if (rate.tokens) bookTokens(tokensOf(reply.usage) - booked).catch(() => {})
        return reply
      } catch (error) {
        const pause = error instanceof ModelError ? (error.retryAfterMs ?? 0) : 0
        if (pause > 0 && pause <= MAX_RETRY_AFTER_MS) ledger.hold(`${name}:pause`, pause).catch(() => {})
        throw error
      }
    },
  }
}
