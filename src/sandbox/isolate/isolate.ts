import pLimit from 'p-limit'
import { z } from 'zod'
import { messageOf } from '../../kernel/errors.js'
import { parseRecord } from '../../kernel/journal.js'
import { clip, counted } from '../../kernel/text.js'
import { Thread } from '../threads.js'
import { LIMITS } from './limits.js'
import type { Code, Slice, ThreadCalls } from './thread.js'

/** The functions that code may use during one call. Their input is untrusted. */
export type Lent = Record<string, (input: unknown, signal: AbortSignal) => unknown>

export interface CallOptions {
  lent?: Lent
  signal?: AbortSignal
  /** Errors of lent functions that end the call, and that the code cannot catch. */
  isFatal?(error: unknown): boolean
}

/** The untrusted code's own fault. After a `limit`, its isolate is dead. */
export class CodeError extends Error {
  constructor(
    readonly kind: 'syntax' | 'thrown' | 'limit',
    message: string,
    readonly line?: number,
  ) {
    super(clip(message, MAX_ERROR_CHARACTERS))
  }

  /** With the line of the source that it is about. */
  explained(source: string): string {
    const text = this.line && source.split('\n')[this.line - 1]?.trim()
    return text ? `${this.message}\nAt line ${this.line}: ${clip(text, 300)}` : this.message
  }
}

const MAX_ERROR_CHARACTERS = 10_000
/** QuickJS looks at the clock between instructions, and one instruction can take long. */
const WATCHDOG_MS = 5000
const COMPILE_MS = 20_000

const messageSchema = z.union([
  z.object({ ask: z.string(), id: z.number().optional(), input: z.unknown().optional() }),
  z.object({ failed: z.string(), stack: z.string() }),
  z.object({ done: z.literal(true), value: z.unknown().optional() }),
])

interface Call extends CallOptions {
  id: number
  msLeft: number
  requests: number
  /** Messages that the guest has yet to get or to act on. */
  awaited: number
  running: Set<Promise<unknown>>
  stop: AbortController
  result?: { value: unknown }
  finish(): void
}

/** Untrusted code in QuickJS, on a thread of its own. It has no files, network, environment or timers. */
export class Isolate {
  private readonly thread = Thread.take<ThreadCalls>('sandbox/isolate/thread.js')
  private readonly oneAtATime = pLimit(1)
  private readonly calls = new Set<Call>()
  private count = 0
  private closing = false
  private death?: Error

  /** `ms` is how long one call may compute. Waiting for the host does not count. */
  private constructor(private readonly ms: number) {}

  /** Compiles the code and runs none of it. */
  static async open(code: Code, ms: number): Promise<Isolate> {
    if (code.source.length > LIMITS.sourceCharacters)
      throw new CodeError('syntax', `The code is over the limit of ${counted(LIMITS.sourceCharacters, 'character')}.`)
    const isolate = new Isolate(ms)
    const problem = await isolate.watched(isolate.thread.calls.open(code), COMPILE_MS)
    if (!problem) return isolate
    isolate.close()
    throw new CodeError('syntax', `SyntaxError: ${problem.message}`, problem.line)
  }

  /** Calls an export of the driver. It ends only when all that it asked of the host has ended. */
  async call(name: string, input?: unknown, options: CallOptions = {}): Promise<unknown> {
    if (this.death) throw this.death
    options.signal?.throwIfAborted()
    const stop = new AbortController()
    const abort = (): void => stop.abort(options.signal?.reason)
    const start = { id: ++this.count, msLeft: this.ms, requests: 0, awaited: 0, running: new Set<Promise<unknown>>() }
    const call: Call = { ...options, ...start, stop, finish: () => {} }
    options.signal?.addEventListener('abort', abort)
    this.calls.add(call)
    await new Promise<void>((finish) => {
      call.finish = finish
      stop.signal.addEventListener('abort', () => finish())
      this.deliver(call, Promise.resolve({ run: name, input }))
    })
    await Promise.allSettled(call.running)
    options.signal?.removeEventListener('abort', abort)
    this.calls.delete(call)
    if (this.closing) this.close()
    stop.signal.throwIfAborted()
    return call.result?.value
  }

  /** Calls that are under way may finish first. */
  close(): void {
    this.closing = true
    if (this.death || this.calls.size > 0) return
    this.death = new Error('This code has been stopped.')
    // It may still be computing for a call that was stopped.
    if (this.oneAtATime.activeCount > 0) this.thread.end()
    else void this.thread.calls.close.asEvent()
    this.thread.release()
  }

  private die(error: Error): void {
    if (!this.death) this.thread.end()
    this.death ??= error
    for (const { stop } of this.calls) stop.abort(error)
  }

  private passed(limit: NonNullable<Slice['passed']>): CodeError {
    const what = {
      time: `computed for over ${this.ms} ms`,
      memory: `needed over ${LIMITS.memoryBytes / 2 ** 20} MB of memory`,
      output: `put out over ${counted(LIMITS.sentCharacters, 'character')} at once`,
    }
    return new CodeError('limit', `The code ${what[limit]}, which is the limit.`)
  }

  private async watched<T>(reply: Promise<T>, ms: number): Promise<T> {
    const watchdog = setTimeout(() => this.die(this.passed('time')), ms)
    try {
      return await this.thread.awaited(reply)
    } catch (error) {
      this.die(new CodeError('limit', `The code broke its interpreter: ${messageOf(error)}`))
      throw this.death
    } finally {
      clearTimeout(watchdog)
    }
  }

  private async deliver(call: Call, coming: Promise<object>): Promise<void> {
    call.awaited++
    try {
      const message = await coming
      const slice = await this.oneAtATime(() => {
        call.stop.signal.throwIfAborted()
        const text = JSON.stringify({ ...message, call: call.id, open: [...this.calls].map(({ id }) => id) })
        return this.watched(this.thread.calls.deliver(text, call.msLeft), call.msLeft + WATCHDOG_MS)
      })
      call.msLeft -= slice.ms
      this.absorb(call, slice)
      if (--call.awaited > 0) return
      if (!call.result) throw new CodeError('thrown', 'The code waits for a promise that nothing can resolve.')
      call.finish()
    } catch (error) {
      call.stop.abort(error)
    }
  }

  /** Of a slice that passed a limit only the printing is kept, since nothing could use an answer. */
  private absorb(call: Call, { sent, passed }: Slice): void {
    try {
      for (const text of sent) {
        call.stop.signal.throwIfAborted()
        const { data: message } = messageSchema.safeParse(parseRecord(text))
        if (!message) throw new CodeError('thrown', 'The code sent a message that is not understood.')
        if ('ask' in message && message.id === undefined)
          this.lentTo(call, message.ask)(message.input, call.stop.signal)
        else if (passed) continue
        else if ('ask' in message) this.deliver(call, this.answer(call, message))
        else if ('done' in message) call.result = { value: message.value }
        else throw new CodeError('thrown', message.failed, Number(/\bcode:(\d+)/.exec(message.stack)?.[1]) || undefined)
      }
    } finally {
      if (passed) this.die(this.passed(passed))
    }
  }

  private lentTo({ lent = {} }: Call, name: string): Lent[string] {
    if (Object.hasOwn(lent, name)) return lent[name] as Lent[string]
    throw new CodeError('thrown', `"${name}" cannot be used at this point.`)
  }

  private answer(call: Call, { ask, id, input }: { ask: string; id?: number; input?: unknown }): Promise<object> {
    if (++call.requests > LIMITS.requests)
      throw new CodeError('thrown', `The code made over ${counted(LIMITS.requests, 'call')}, which is the limit.`)
    const work = (async () => this.lentTo(call, ask)(input, call.stop.signal))()
    call.running.add(work)
    return work
      .finally(() => call.running.delete(work))
      .then(
        (value) => ({ id, value }),
        (error: unknown) => {
          if (call.isFatal?.(error)) throw error
          return { id, error: error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error) }
        },
      )
  }
}
