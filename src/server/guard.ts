// Who may speak to the server. It can run commands, so every request passes here first.
import { createHash, timingSafeEqual } from 'node:crypto'
import { isIP } from 'node:net'
import type { Context, MiddlewareHandler } from 'hono'
import { getCookie, setCookie } from 'hono/cookie'
import { HTTPException } from 'hono/http-exception'

const LOOPBACK = ['localhost', '127.0.0.1', '::1']
const EVERYWHERE = ['0.0.0.0', '::']

export const isLoopback = (address: string): boolean => LOOPBACK.includes(address)

const digest = (text: string): Buffer => createHash('sha256').update(text).digest()
const matches = (given: string | undefined, secret: string): boolean =>
  timingSafeEqual(digest(given ?? ''), digest(secret))

/** A stranger's page can point a name of its own at this machine, but it cannot make the browser send ours. */
function isOurHost(host: string, address: string): boolean {
  const hostname = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d+)?$/i.exec(host)?.slice(1).join('').toLowerCase() ?? ''
  return (
    isLoopback(hostname) || hostname === address.toLowerCase() || (EVERYWHERE.includes(address) && isIP(hostname) > 0)
  )
}

export function sameSiteOnly(address: string): MiddlewareHandler {
  return (c, next) => {
    const { host = '', origin } = c.req.header()
    if (!isOurHost(host, address)) throw new HTTPException(403, { message: 'The Host header names another server.' })
    if (origin !== undefined && origin !== `http://${host}`)
      throw new HTTPException(403, { message: 'A page of another origin may not use this server.' })
    return next()
  }
}

/**
 * The API takes only the bearer token. A browser cannot send that for a page, so the link's token buys a cookie.
 * Cookies go to every port of a host, so this one is not the token, and opens only the app's own files.
 */
export function tokenOnly(token: string): MiddlewareHandler {
  const pageKey = digest(`pages ${token}`).toString('hex')

  function opensPages(c: Context): boolean {
    const cookie = `pawl-${new URL(c.req.url).port}`
    if (!matches(c.req.query('token')?.trim(), token)) return matches(getCookie(c, cookie), pageKey)
    setCookie(c, cookie, pageKey, { httpOnly: true, sameSite: 'Strict' })
    return true
  }

  return (c, next) => {
    const bearer = /^Bearer +(\S+)$/i.exec(c.req.header('authorization') ?? '')?.[1]
    if (matches(bearer, token) || (!c.req.path.startsWith('/api/') && opensPages(c))) return next()
    c.header('www-authenticate', 'Bearer')
    throw new HTTPException(401, { message: 'The token is missing or wrong. "pawl web" prints it when it starts.' })
  }
}
