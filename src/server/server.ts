import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { type AddressInfo, isIPv6 } from 'node:net'
import { getRequestListener } from '@hono/node-server'
import { type Context, Hono } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import { HTTPException } from 'hono/http-exception'
import { secureHeaders } from 'hono/secure-headers'
import { streamSSE } from 'hono/streaming'
import { z } from 'zod'
import { messageOf, PawlError } from '../kernel/errors.js'
import { parseRecord } from '../kernel/journal.js'
import { validate } from '../kernel/validate.js'
import { type Failure, routesOf } from './api.js'
import { Chats } from './chats.js'
import { isLoopback, sameSiteOnly, tokenOnly } from './guard.js'
import { Launches } from './jobs/launches.js'
import { appPage, asset, NOTHING_ALLOWED, panelPage, tokenPage } from './pages.js'
import { Panels } from './panels.js'
import { id, type Route, type Setting } from './route.js'
import { updatesOf } from './session-stream.js'

export interface WebServer {
  url: string
  token: string
  /** Whether only this machine can reach it. */
  isPrivate: boolean
  /** Ends the turns that run, and interrupts the evals and campaigns that it started. */
  close(): Promise<void>
}

const MAX_BODY_BYTES = 2 ** 20
const MOST_CONNECTIONS = 1000
const CODES: Record<number, string> = { 401: 'unauthorized', 403: 'forbidden', 404: 'not-found', 413: 'too-large' }

const streamSchema = z.strictObject({ id, after: z.coerce.number().int().min(0).default(0) })

function refuse(status: 404 | 413, message: string): never {
  throw new HTTPException(status, { message })
}

async function inputOf<T>(c: Context, schema: z.ZodType<T>): Promise<T> {
  const given = c.req.method === 'POST' ? parseRecord((await c.req.text()) || '{}') : c.req.query()
  if (!given || Array.isArray(given)) throw new PawlError('input', 'The body should be a JSON object.')
  return validate({ ...given, ...c.req.param() }, schema, () => 'In the request')
}

function failure(error: Error, c: Context): Response {
  const isInput = error instanceof PawlError && error.code === 'input'
  const isAbsent = isInput && c.req.method === 'GET' && error.message.startsWith('There is no ')
  const status = error instanceof HTTPException ? error.status : isAbsent ? 404 : isInput ? 400 : 500
  if (status === 401 && !c.req.path.startsWith('/api/')) return tokenPage(c)
  const code = CODES[status] ?? (isInput ? 'input' : 'infrastructure')
  return c.json({ error: { code, message: messageOf(error) } } satisfies Failure, status)
}

function appOf(setting: Setting, address: string, token: string, chats: Chats, launches: Launches): Hono {
  const panels = new Panels(setting.home)
  const app = new Hono().onError(failure)
  app.use(secureHeaders({ strictTransportSecurity: false }), (c, next) => {
    c.header('content-security-policy', NOTHING_ALLOWED)
    c.header('cache-control', 'no-store')
    return next()
  })
  app.use(sameSiteOnly(address), tokenOnly(token))
  app.use(
    bodyLimit({
      maxSize: MAX_BODY_BYTES,
      onError: () => refuse(413, `The body is over ${MAX_BODY_BYTES / 2 ** 20} MB, which is the limit.`),
    }),
  )

  for (const [endpoint, { schema, handle }] of Object.entries<Route>(routesOf(setting, chats, launches, panels))) {
    const [method = '', path = ''] = endpoint.split(' ')
    app.on(method, path, async (c) => c.json(((await handle(await inputOf(c, schema))) ?? {}) as object))
  }
  app.get('/api/sessions/:id/stream', async (c) => {
    const input = await inputOf(c, streamSchema)
    const gone = new AbortController()
    const updates = updatesOf(chats, input.id, input.after, AbortSignal.any([gone.signal, c.req.raw.signal]))
    // Before the headers go out, so that a session that cannot be read is an error like any other.
    const { value: first } = await updates.next()
    return streamSSE(c, async (stream) => {
      stream.onAbort(() => gone.abort())
      await stream.writeSSE({ data: JSON.stringify(first) })
      for await (const update of updates) await stream.writeSSE({ data: JSON.stringify(update) })
    })
  })
  app.get('/api/attachments/:hash', (c) => {
    const bytes = setting.host.attachments.get(c.req.param('hash')) ?? refuse(404, 'That attachment is gone.')
    return c.body(new Uint8Array(bytes), 200, { 'content-type': 'application/octet-stream' })
  })
  app.all('/api/*', (c) => refuse(404, `There is no route ${c.req.method} ${c.req.path}.`))

  app.get('/assets/:name', (c) => asset(c, c.req.param('name')) ?? refuse(404, 'There is no such file.'))
  app.get('/panels/:hash', (c) =>
    panelPage(c, panels.approvedHtml(c.req.param('hash')) ?? refuse(404, 'No such panel is approved.')),
  )
  app.get('*', appPage)
  return app
}

/** Rejects with the system's error if it cannot listen there. */
export async function serve(setting: Setting, address: string, port: number): Promise<WebServer> {
  const token = randomBytes(24).toString('hex')
  const chats = new Chats(setting)
  const launches = new Launches(setting)
  const app = appOf(setting, address, token, chats, launches)
  // The model providers share this process, and must keep Node's own Request and Response.
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }))
  server.maxConnections = MOST_CONNECTIONS
  await once(server.listen(port, address), 'listening')
  const bound = server.address() as AddressInfo
  const shown = { '0.0.0.0': '127.0.0.1', '::': '::1' }[address] ?? address
  return {
    url: `http://${isIPv6(shown) ? `[${shown}]` : shown}:${bound.port}`,
    token,
    isPrivate: isLoopback(bound.address),
    async close() {
      server.close().closeAllConnections()
      await Promise.all([chats.closeAll(), launches.stopAll()])
    },
  }
}
