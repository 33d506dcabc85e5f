import { setTimeout as sleep } from 'node:timers/promises'
import type { Random } from '../kernel/random.js'
import type { Request } from '../session/messages.js'
import { type GenerateOptions, type Model, ModelError, type ModelFailure, type Reply } from './model.js'

export interface RetryNotice {
  /** The attempt that failed, from 1. */
  attempt: number
  waitMs: number
  error: ModelError
}

export interface RetryOptions extends GenerateOptions {
  /** Called before each wait. The deltas of the failed attempt are void. */
  onRetry?(notice: RetryNotice): void
}

/** The waits between attempts, in milliseconds. A failure that is not listed would only repeat itself. */
const BACKOFF: Partial<Record<ModelFailure, number[]>> = {
  busy: [500, 1000, 2000, 4000],
  unreachable: [400, 800],
}

export const MAX_RETRY_AFTER_MS = 120_000

export async function generateWithRetries(model: Model, request: Request, options: RetryOptions): Promise<Reply> {
  const { onRetry, ...generateOptions } = options
  const { signal } = options
  for (let attempt = 1; ; attempt++) {
    signal.throwIfAborted()
    try {
      return await model.generate(request, generateOptions)
    } catch (error) {
      signal.throwIfAborted()
      if (!(error instanceof ModelError)) throw error
      const waitMs = waitAfter(error, attempt, Math.random)
      onRetry?.({ attempt, waitMs, error })
      // The timer rejects with an error of its own, and callers expect the signal's reason.
      await sleep(waitMs, undefined, { signal }).catch(() => signal.throwIfAborted())
    }
  }
}

/** How long to wait before the next attempt. Throws the error to end with, if there should be none. */
export function waitAfter(error: ModelError, attempt: number, random: Random): number {
  const waits = BACKOFF[error.failure]
  if (!waits) throw error
  const ending = (why: string): ModelError => {
    return new ModelError(error.failure, `${error.message} ${why}`, error.retryAfterMs)
  }
  const backoff = waits[attempt - 1]
  if (backoff === undefined) throw ending(`Gave up after ${attempt} attempts.`)
  // Jitter keeps trials that failed together from coming back together.
  if (error.retryAfterMs === undefined) return Math.round(backoff * (0.75 + random() / 2))
  if (error.retryAfterMs <= MAX_RETRY_AFTER_MS) return error.retryAfterMs
  const asked = Math.ceil(error.retryAfterMs / 1000)
  throw ending(`The server asks for a wait of ${asked} s, and Pawl waits at most ${MAX_RETRY_AFTER_MS / 1000} s.`)
}
