import { once } from 'node:events'
import type { IncomingMessage } from 'node:http'
import { Readable } from 'node:stream'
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
    const body = (Readable.toWeb(response) as ReadableStream<Uint8Array>).pipeThrough(this.watch())
    const isDocument = /html|json/.test(headers.get('content-type') ?? '')
    if (status === 200 && !isDocument) return new Response(normaliseCalls(body), { headers })
    // The status still decides if the explanation is cut short.
    const explanation = await new Response(body).text().catch(() => '')
    throw responseFailure(this.endpoint, { status, headers }, explanation)
  }

  close(): void {
    clearTimeout(this.stall)
    this.controller.abort()
  }

  /** Not `fetch`, which is slow to start and copies each request several times. No redirect is followed, since it would carry the key. */
  private async post(url: string, init?: RequestInit): Promise<IncomingMessage> {
    const { request } = await (url.startsWith('https:') ? import('node:https') : import('node:http'))
    const headers = init?.headers as Record<string, string>
    const sent = request(url, { method: 'POST', headers, signal: this.signal })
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

  private watch(): TransformStream<Uint8Array, Uint8Array> {
    let bytes = 0
    return new TransformStream({
      transform: (chunk, stream) => {
        this.stall.refresh()
        bytes += chunk.length
        if (bytes <= MAX_RESPONSE_MIB * 2 ** 20) return stream.enqueue(chunk)
        const what = `sent more than ${MAX_RESPONSE_MIB} MiB for one reply. Limit the model's output tokens.`
        this.controller.abort(serverFailure(this.endpoint, 'rejected', what))
        stream.error(this.signal.reason)
      },
    })
  }
}
