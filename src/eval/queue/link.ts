// One process's connection to Redis, and what Pawl keeps there beside BullMQ's jobs.
import { promisify } from 'node:util'
import { gunzip, gzip } from 'node:zlib'
import { Redis } from 'ioredis'
import { unlessAborted } from '../../kernel/abort.js'
import { messageOf, PawlError } from '../../kernel/errors.js'
import type { Ledger } from '../../models/pace.js'

export const PREFIX = 'pawl'
/** For how long a result waits for its coordinator. */
export const KEEP_SECONDS = 7 * 86_400
export const CANCEL_CHANNEL = `${PREFIX}:cancel`

const MAX_VALUE_BYTES = 256 * 2 ** 20
const CONNECT_MS = 10_000
const FAREWELL_MS = 2000

/** By the server's clock, so that the machines' own need not agree. */
const TAKE_TIME = `
local time = redis.call('TIME')
local now = time[1] * 1000 + time[2] / 1000
local taken = math.max(0, (redis.call('GET', KEYS[1]) or 0) - now)
local span = ARGV[1] == 'book' and taken + ARGV[2] or math.max(taken, tonumber(ARGV[2]))
redis.call('SET', KEYS[1], now + span, 'PX', math.ceil(math.max(0, span)) + 1000)
return math.ceil(taken)`

export interface LinkOptions {
  url: string
  /** Holds where the address has none. */
  password?: string
  /** Gets what the user should know. */
  tell(text: string): void
}

export class Link {
  readonly ledger: Ledger = {
    book: (name, ms) => this.takeTime(name, 'book', ms),
    hold: (name, ms) => this.takeTime(name, 'hold', ms),
  }

  private constructor(
    readonly redis: Redis,
    /** Without the password. */
    readonly address: string,
  ) {}

  /** The first connection must succeed. After that, commands wait for Redis to come back, however long it takes. */
  static async open({ url, password, tell }: LinkOptions, signal: AbortSignal): Promise<Link> {
    const { protocol, host, pathname } = new URL(url)
    const address = `${protocol}//${host}${pathname}`
    const redis = new Redis(url, {
      password,
      lazyConnect: true,
      maxRetriesPerRequest: null,
      retryStrategy: (attempt) => Math.min(attempt * 100, 2000),
    })
    const failed = new Promise<never>((_, reject) => redis.on('error', reject))
    const patience = AbortSignal.any([signal, AbortSignal.timeout(CONNECT_MS)])
    try {
      await unlessAborted(Promise.race([failed, redis.connect().then(() => redis.ping())]), patience)
    } catch (error) {
      redis.disconnect()
      signal.throwIfAborted()
      const remedy = 'It must be running there. A password can go in PAWL_REDIS_PASSWORD.'
      throw new PawlError('infrastructure', `Cannot use Redis at ${address} (${messageOf(error)}). ${remedy}`)
    }
    const watch = (): unknown =>
      redis.once('reconnecting', () => {
        tell(`Lost Redis at ${address}. Waiting for it to come back.`)
        redis.once('ready', () => {
          tell('Redis is back.')
          watch()
        })
      })
    watch()
    return new Link(redis, address)
  }

  /** Stores a value unless one of that name is there. */
  async keep(name: string, value: () => unknown): Promise<void> {
    if (await this.redis.expire(`${PREFIX}:${name}`, KEEP_SECONDS)) return
    const bytes = Buffer.from(JSON.stringify(value()))
    if (bytes.length > MAX_VALUE_BYTES) {
      const [kind] = name.split(':')
      throw new PawlError('infrastructure', `A trial's ${kind} cannot pass through Redis: the limit is 256 MB.`)
    }
    await this.redis.set(`${PREFIX}:${name}`, await promisify(gzip)(bytes), 'EX', KEEP_SECONDS)
  }

  /** Undefined once Redis has lost it. */
  async fetch<T>(name: string): Promise<T | undefined> {
    const packed = await this.redis.getBuffer(`${PREFIX}:${name}`)
    if (!packed) return undefined
    return JSON.parse((await promisify(gunzip)(packed, { maxOutputLength: MAX_VALUE_BYTES })).toString())
  }

  async drop(name: string): Promise<void> {
    await this.redis.del(`${PREFIX}:${name}`)
  }

  /** Gives last words a moment to get through. If Redis is away, they never would. */
  async close(lastWords: Promise<unknown>): Promise<void> {
    await unlessAborted(lastWords, AbortSignal.timeout(FAREWELL_MS)).catch(() => {})
    this.redis.disconnect()
  }

  private async takeTime(name: string, way: keyof Ledger, ms: number): Promise<number> {
    return Number(await this.redis.eval(TAKE_TIME, 1, `${PREFIX}:rate:${name}`, way, ms))
  }
}
