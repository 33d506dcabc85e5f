import { NO_USAGE, sumUsage, tokensOf, type Usage } from '../session/messages.js'

/** What a whole eval, gate or campaign may spend. */
export interface BudgetLimits {
  rollouts?: number
  tokens?: number
  /** US dollars. */
  cost?: number
  seconds?: number
}

export function partOf({ rollouts, tokens, cost, seconds }: BudgetLimits, share: number): BudgetLimits {
  const part = (limit?: number): number | undefined => limit && limit * share
  return {
    rollouts: rollouts && Math.ceil(rollouts * share),
    tokens: part(tokens),
    cost: part(cost),
    seconds: part(seconds),
  }
}

export class BudgetSpent extends Error {
  constructor(readonly limit: keyof BudgetLimits) {
    super(`the ${{ rollouts: 'rollout', tokens: 'token', cost: 'money', seconds: 'time' }[limit]} budget is spent`)
  }
}

/** Counts what is spent. Once tokens, money or time run out, `signal` stops the trials that are running. */
export class Budget {
  rollouts = 0
  usage: Usage = NO_USAGE
  private readonly started = Date.now()
  /** One reply with no price makes the total unknown, and must not switch the limit off. */
  private knownCost = 0
  private current: BudgetLimits = {}
  private controller = new AbortController()
  private timer?: NodeJS.Timeout

  constructor(readonly limits: BudgetLimits = {}) {
    this.holdTo(limits)
  }

  get signal(): AbortSignal {
    return this.controller.signal
  }

  get ms(): number {
    return Date.now() - this.started
  }

  get rolloutsLeft(): number {
    return (this.current.rollouts ?? Infinity) - this.rollouts
  }

  /** The rollouts that all the limits together leave room for, at the pace so far. */
  get likelyRolloutsLeft(): number {
    const { tokens, cost, seconds } = this.current
    const within = (limit: number | undefined, spent: number): number =>
      limit !== undefined && spent > 0 && this.rollouts > 0 ? (this.rollouts * (limit - spent)) / spent : Infinity
    return Math.min(
      this.rolloutsLeft,
      within(tokens, tokensOf(this.usage)),
      within(cost, this.knownCost),
      within(seconds, this.ms / 1000),
    )
  }

  /** Sets what may be spent in all by the end of the next stage, which lets a campaign keep some back. */
  holdTo(limits: BudgetLimits): void {
    this.current = limits
    const controller = new AbortController()
    this.controller = controller
    clearTimeout(this.timer)
    if (limits.seconds !== undefined) {
      const left = Math.max(0, limits.seconds * 1000 - this.ms)
      this.timer = setTimeout(() => controller.abort(new BudgetSpent('seconds')), left).unref()
    }
    this.charge(NO_USAGE)
  }

  /** Counts one more rollout, or throws when there is no room for it. */
  admit(): void {
    this.signal.throwIfAborted()
    if (this.rolloutsLeft < 1) throw new BudgetSpent('rollouts')
    this.rollouts++
  }

  charge(usage: Usage): void {
    this.usage = sumUsage([this.usage, usage])
    this.knownCost += usage.cost ?? 0
    if (tokensOf(this.usage) >= (this.current.tokens ?? Infinity)) this.controller.abort(new BudgetSpent('tokens'))
    if (this.knownCost >= (this.current.cost ?? Infinity)) this.controller.abort(new BudgetSpent('cost'))
  }
}
