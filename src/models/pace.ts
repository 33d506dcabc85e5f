// Keeps all who share a ledger within one provider's rate limits.
import { setTimeout as sleep } from 'node:timers/promises'
import { unlessAborted } from '../kernel/abort.js'
import { hashOf } from '../kernel/hash.js'
import { tokensOf, type Usage } from '../session/messages.js'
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

/** Spaces one agent's requests evenly among all those to its model. When the server asks one to wait, all wait. */
export class Pacer {
  /** For how long at least one of its requests was kept waiting. */
  waitedMs = 0
  private readonly name: string
  private waiting = 0
  private waitingSince = 0

  constructor(
    { id, origin }: Model,
    private readonly pace: Pace,
  ) {
    this.name = hashOf([id, origin])
  }

  /** Waits for the request's turn. Gives the tokens that it booked, for `settle`. */
  async admit(request: unknown, signal: AbortSignal): Promise<number> {
    const tokens = this.pace.rate.tokens ? estimatedTokens(request) : 0
    if (this.waiting++ === 0) this.waitingSince = performance.now()
    await unlessAborted(this.awaitTurn(tokens, signal), signal).finally(() => {
      if (--this.waiting === 0) this.waitedMs += performance.now() - this.waitingSince
    })
    return tokens
  }

  /** Not awaited, since a reply must not be held up by a ledger that is out of reach. */
  settle(booked: number, usage: Usage): void {
    if (this.pace.rate.tokens) this.bookTokens(tokensOf(usage) - booked).catch(() => {})
  }

  heed(error: unknown): void {
    const pause = error instanceof ModelError ? (error.retryAfterMs ?? 0) : 0
    if (pause > 0 && pause <= MAX_RETRY_AFTER_MS) this.pace.ledger.hold(`${this.name}:pause`, pause).catch(() => {})
  }

  private bookTokens(count: number): Promise<number> {
    const { ledger, rate } = this.pace
    return ledger.book(`${this.name}:tokens`, (count * MINUTE_MS) / (rate.tokens ?? Infinity))
  }

  private async awaitTurn(tokens: number, signal: AbortSignal): Promise<void> {
    const { ledger, rate } = this.pace
    async function wait(booking: Promise<number>): Promise<boolean> {
      const ms = await booking
      if (ms > 0) await sleep(ms, undefined, { signal })
      return ms > 0
    }
    if (rate.tokens) await wait(this.bookTokens(tokens))
    // After a pause each request takes a new turn, or all would go at once.
    do {
      if (rate.requests) await wait(ledger.book(`${this.name}:requests`, MINUTE_MS / rate.requests))
    } while (await wait(ledger.hold(`${this.name}:pause`, 0)))
  }
}

export function paced(model: Model, pacer: Pacer): Model {
  return {
    ...model,
    async generate(request, options) {
      const booked = await pacer.admit(request, options.signal)
      const reply = await model.generate(request, options).catch((error: unknown) => {
        pacer.heed(error)
        throw error
      })
      pacer.settle(booked, reply.usage)
      return reply
    },
  }
}
