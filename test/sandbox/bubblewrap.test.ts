import { chmodSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { scratch } from '../support/machine.js'
import { open, PATH, uniqueSleep } from './support.js'

/** A host folder outside /tmp, which the sandbox replaces. */
function visibleFolder() {
  const folder = mkdtempSync('/var/tmp/pawl-test-')
  onTestFinished(() => rmSync(folder, { recursive: true }))
  writeFileSync(join(folder, 'note'), 'note\n')
  return folder
}

test('a trial sees programs on PATH, and nothing else of the home folder', async (context) => {
  const home = scratch({
    'suite.yaml': 'solution',
    '.nvm/v20/bin/tool': '#!/bin/sh\ncat "$(dirname "$0")/../lib/data"',
    '.nvm/v20/lib/data': 'tool works\n',
    '.nvm/v20/lib/suite/task': 'solution',
    '.nvm/v20/notes': 'solution',
    'bin/other': '',
    'lib/mine': 'solution',
  })
  chmodSync(join(home, '.nvm/v20/bin/tool'), 0o755)
  const env = { HOME: home, PATH: `${home}/.nvm/v20/bin:${home}/bin:${home}:/:${PATH}` }
  const { root, sh } = await open(context, 'bubblewrap', { env, hidden: [join(home, '.nvm/v20/lib/suite')] })
  expect(root).toBe('/workspace')
  expect(await sh(`tool; grep -rl solution ${home}; test -e ${visibleFolder()} && echo seen`)).toBe('tool works\n')
  expect(await sh(`touch ${home}/bin/new`)).toContain('Read-only')
})

test("around a user's folder the host is read-only, with a private /tmp and /run", async (context) => {
  const [host, inTmp] = [visibleFolder(), scratch()]
  const { sh } = await open(context, 'bubblewrap', { folder: scratch() })
  expect(await sh(`cat ${host}/note; test -e ${inTmp} && echo seen; find /run -type s`)).toBe('note\n')
  expect(await sh(`touch ${host}/new`)).toContain('Read-only')
  expect(await sh('grep CapEff /proc/self/status')).toMatch(/\t0+\n/)
})

test('hidden paths are masked inside, above and beside the folder', async (context) => {
  const beside = visibleFolder()
  const above = scratch({ key: 'secret', 'work/.env': 'secret', 'work/state/a/b': 'secret', 'work/code': 'code\n' })
  const folder = join(above, 'work')
  const inside = ['.env', 'state', 'state/a', 'absent'].map((name) => join(folder, name))
  const { sh } = await open(context, 'bubblewrap', { folder, hidden: [above, beside, ...inside] })
  expect(await sh(`cat code; grep -rs secret ${above}; ls -A ${beside} | cat; ls -A state; touch new`)).toBe('code\n')
  expect(existsSync(join(folder, 'new'))).toBe(true)
  expect(existsSync(join(folder, 'absent'))).toBe(false)
})

test('a folder works under a hidden parent that would be visible', async (context) => {
  const above = visibleFolder()
  const { sh } = await open(context, 'bubblewrap', { folder: mkdtempSync(join(above, 'work')), hidden: [above] })
  expect(await sh('touch new; ls; test -e ../note || echo masked')).toBe('new\nmasked\n')
})

test('the network is there only if asked for', async (context) => {
  const server = createServer((socket) => socket.end('hello\n'))
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => void server.close())
  const command = `cat < /dev/tcp/127.0.0.1/${server.address().port}`
  expect(await (await open(context, 'bubblewrap', { network: true })).sh(command)).toBe('hello\n')
  expect(await (await open(context, 'bubblewrap')).sh(command)).toContain('refused')
})

test("the sandbox's first process holds no model key", async (context) => {
  const { sh } = await open(context, 'bubblewrap', { env: { OPENAI_API_KEY: 'made-up-key' } })
  expect(await sh('cat /proc/1/comm')).toBe('bwrap\n')
  expect(await sh('cat /proc/1/environ')).not.toContain('made-up-key')
})

test('a daemon in a session of its own ends with the shell', async (context) => {
  const { sh, stopShell } = await open(context, 'bubblewrap')
  const { sleep, running } = uniqueSleep(context)
  await sh(`setsid -f ${sleep} >/dev/null 2>&1`)
  await expect.poll(running, { timeout: 10_000 }).toBe(true)
  await stopShell()
  await expect.poll(running, { timeout: 10_000 }).toBe(false)
})
