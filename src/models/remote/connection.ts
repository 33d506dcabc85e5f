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
    // A redirect would carry the key and the prompt to an address that the user never named.
    const response = await fetch(url, { ...init, signal: this.signal, redirect: 'manual' }).catch((error: unknown) => {
      throw connectionFailure(this.endpoint, error)
    })
    this.stall.refresh()
    const body = response.body?.pipeThrough(this.watch())
    const isDocument = /html|json/.test(response.headers.get('content-type') ?? '')
    if (body && response.ok && !isDocument) return new Response(normaliseCalls(body), { headers: response.headers })
    // The status still decides if the explanation is cut short.
    const explanation = await new Response(body).text().catch(() => '')
    throw responseFailure(this.endpoint, response, explanation)
  }

  close(): void {
    clearTimeout(this.stall)
    this.controller.abort()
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
