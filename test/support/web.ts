import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { chromium } from 'playwright-core'
import { afterAll, expect, onTestFinished, vi } from 'vitest'
import { on, project } from './cli.js'
import { needs } from './machine.js'
import { modelServer } from './model-server.js'

/** `pawl web` in a user's folder, on a free port. */
export async function serve(user, ...flags) {
  const { child, done } = user.start('web', '--json', '--port', 0, '--sandbox', 'virtual', ...flags)
  const stop = () => {
    child.kill('SIGINT')
    return done
  }
  onTestFinished(stop)
  const failed = done.then(({ stderr }) => [JSON.stringify({ stderr })])
  const { url, token, link, stderr } = JSON.parse((await Promise.race([once(child.stdout, 'data'), failed]))[0])
  if (!url) throw new Error(`pawl web did not start: ${stderr}`)

  /** A GET or, with a body, a POST. */
  async function api(path, body) {
    const sent =
      body === undefined ? {} : { method: 'POST', body: typeof body === 'string' ? body : JSON.stringify(body) }
    const response = await fetch(`${url}/api${path}`, { headers: { authorization: `Bearer ${token}` }, ...sent })
    return { status: response.status, value: await response.json() }
  }

  const get = async (path) => (await api(path)).value
  const until = (path, holds) =>
    vi.waitUntil(() => get(path).then((value) => holds(value) && value), { timeout: 60_000, interval: 100 })
  return { url, token, link, api, get, until, stop }
}

/** The same, with these files and a scripted model as its default. */
export async function webApp(script, files = {}) {
  const model = await modelServer(script)
  const user = project(files)
  return { ...user, model, ...(await serve(user, on(model))) }
}

/** A blank page on another port of loopback, which notes each visit. */
export async function otherSite() {
  const visits = []
  const server = createServer((request, response) => {
    visits.push(request.url)
    response.writeHead(200, { 'content-type': 'text/html' }).end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return { url: `http://127.0.0.1:${server.address().port}`, visits }
}

/** Keeps a scripted reply back until `open` is called. */
export function latch() {
  let open = () => {}
  const opened = new Promise((resolve) => {
    open = resolve
  })
  return { opened, open }
}

/** One Chromium for all the tests of a file. Each gets a fresh profile, and fails if the app throws or breaks its own policy. */
export function browserPages() {
  const executablePath = String(spawnSync('which', ['chromium']).stdout).trim()
  let launching = null
  afterAll(async () => (await launching)?.close())
  return async (context, address) => {
    needs(context, 'chromium', executablePath !== '')
    launching ??= chromium.launch({ executablePath })
    const page = await (await launching).newPage({ viewport: { width: 1280, height: 900 } })
    const faults = []
    page.on('pageerror', (error) => faults.push(error.message))
    page.on('console', (message) => {
      if (message.type() === 'error' && message.location().url.includes('/assets/')) faults.push(message.text())
    })
    onTestFinished(async () => {
      await page.context().close()
      expect(faults).toEqual([])
    })
    await page.goto(address)
    return page
  }
}
