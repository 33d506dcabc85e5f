import { once } from 'node:events'
import { request as http, type IncomingMessage } from 'node:http'
import { text } from 'node:stream/consumers'
import type { Endpoint } from './endpoint.js'
import { connectionFailure, responseFailure, serverFailure } from './failures.js'
import { normaliseCalls } from './normalise.js'

const STALL_MINUTES = 5
const MAX_RESPONSE_MIB = 64

/** The HTTP side of one attempt. It ends on the caller's signal, on a stall, or on a response that is too large. */
export class Connection {
  private readonly controller = new AbortController()
  private readonly stall = setTimeout(() => this.stalled(), STALL_MINUTES * 60_000)
  readonly signal: AbortSignal = this.controller.signal

  constructor(
    private readonly endpoint: Endpoint,
    caller: AbortSignal,
  ) {
    caller.addEventListener('abort', () => this.controller.abort(caller.reason), { signal: this.signal })
  }

  /** For the SDK. Resolves only with a stream of events, and throws a `ModelError` for any other answer. */
  readonly fetch: typeof fetch = async (url, init) => {
    const response = await this.post(String(url), init)
    this.stall.refresh()
    const { statusCode: status = 0 } = response
    const headers = new Headers(response.headers as Record<string, string>)
    const body = this.watched(response)
    const isDocument = /html|json/.test(headers.get('content-type') ?? '')
    if (status === 200 && !isDocument) return new Response(ReadableStream.from(normaliseCalls(body)), { headers })
    // The status still decides if the explanation is cut short.
    const explanation = await text(body).catch(() => '')
    throw responseFailure(this.endpoint, { status, headers }, explanation)
  }

  close(): void {
    clearTimeout(this.stall)
    this.controller.abort()
  }

  /** Not `fetch`, which is slow to start and copies each request several times. No redirect is followed, since it would carry the key. */
  private async post(url: string, init?: RequestInit): Promise<IncomingMessage> {
    const request = url.startsWith('https:') ? (await import('node:https')).request : http
    const headers = init?.headers as Record<string, string>
    this.signal.throwIfAborted()
    const sent = request(url, { method: 'POST', headers })
    // Given the signal, Node would raise its error on a socket that has gone back to the pool, where nothing catches it.
    this.signal.addEventListener('abort', () => sent.destroy())
    try {
      const [response] = await once(sent.on('error', () => {}).end(init?.body), 'response')
      return response
    } catch (error) {
      throw connectionFailure(this.endpoint, error)
    }
  }

  private stalled(): void {
    const what = `sent nothing for ${STALL_MINUTES} minutes. Check its load and its log.`
    this.controller.abort(serverFailure(this.endpoint, 'busy', what))
  }

  /** A generator and no web stream, each of which costs more to set up than a short reply does to read. */
  private async *watched(response: IncomingMessage): AsyncGenerator<string> {
    let bytes = 0
    for await (const piece of response.setEncoding('utf8')) {
      this.stall.refresh()
      bytes += Buffer.byteLength(piece)
      if (bytes > MAX_RESPONSE_MIB * 2 ** 20) {
        const what = `sent more than ${MAX_RESPONSE_MIB} MiB for one reply. Limit the model's output tokens.`
        this.controller.abort(serverFailure(this.endpoint, 'rejected', what))
        throw this.signal.reason
      }
      yield piece
    }
  }
}
