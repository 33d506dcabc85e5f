// What a browser loads: the app, the page that asks for the token, and plugins' panels. Each has its own policy.
import { randomBytes } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'

import type { Context } from 'hono'
import { getMimeType } from 'hono/utils/mime'
import { packagePath } from '../kernel/files.js'
import { markup } from '../report/markup.js'

export const NOTHING_ALLOWED = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

const HEAD = markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Pawl</title>`

const newNonce = (): string => randomBytes(16).toString('hex')

export function appPage(c: Context): Response {
  const nonce = newNonce()
  // A panel can send its own frame elsewhere, and only the page that holds it can forbid that.
  const frames = c.req.header('host')?.startsWith('[') ? "'self'" : `http://${c.req.header('host')}/panels/`
  c.header(
    'content-security-policy',
    `${NOTHING_ALLOWED}; script-src 'self'; style-src 'self' 'nonce-${nonce}'; font-src 'self'; connect-src 'self'; img-src 'self' blob: data:; frame-src ${frames}`,
  )
  return c.html(
    markup`${HEAD}
<link rel="icon" href="/assets/icon.svg">
<link rel="stylesheet" href="/assets/main.css">
<script type="module" src="/assets/main.js" nonce="${nonce}"></script>
<div id="app"></div>`.source,
  )
}

export function tokenPage(c: Context): Response {
  const nonce = newNonce()
  c.header(
    'content-security-policy',
    `${NOTHING_ALLOWED.replace("form-action 'none'", "form-action 'self'")}; style-src 'nonce-${nonce}'`,
  )
  return c.html(
    markup`${HEAD}
<style nonce="${nonce}">
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 28rem; margin: 20vh auto; padding: 0 1rem }
h1 { font-size: 1.4rem } form { display: flex; gap: .5rem } input { flex: 1 } input, button { font: inherit; padding: .4rem .7rem }
</style>
<h1>Pawl needs its token</h1>
<p>This server can run commands, so it answers only whoever started it. Open the link that <code>pawl web</code> printed, or paste its token here. Each start makes a new one.</p>
<form><input name="token" type="password" aria-label="Token" autofocus required><button>Open</button></form>`.source,
    401,
  )
}

/** Scripts run, in an origin of their own, and can load nothing. */
export function panelPage(c: Context, html: string): Response {
  c.header(
    'content-security-policy',
    "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'",
  )
  const style = ':root { color-scheme: light dark; font: 14px/1.45 system-ui, sans-serif }'
  return c.html(`<!doctype html><meta charset="utf-8"><style>${style}</style>${html}`)
}

export function asset(c: Context, name: string): Response | undefined {
  const folder = packagePath('dist', 'web')
  if (!readdirSync(folder).includes(name)) return undefined
  return c.body(new Uint8Array(readFileSync(`${folder}/${name}`)), 200, {
    'content-type': getMimeType(name) ?? 'text/plain',
  })
}
