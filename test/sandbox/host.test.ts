import { spawn } from 'node:child_process'
import { existsSync } from 'node:fs'
import fc from 'fast-check'
import { describe, expect, onTestFinished, test } from 'vitest'
import { hasBubblewrap, needs, scratch } from '../support/machine.js'
import { open, uniqueSleep } from './support.js'

const PATIENT = { timeout: 15_000 }

describe.for(['bubblewrap', 'none'])('the bash of %s', (backend) => {
  test('functions persist, and tracing shows only the command', async (context) => {
    const { sh } = await open(context, backend)
    await sh('greet() { echo hi; }; printf() { :; }; set -exv')
    expect(await sh('greet')).toBe('greet\n++ greet\n++ echo hi\nhi\n')
    expect(await sh('{ set +xv; } 2>/dev/null; false; echo alive')).toContain('alive\n')
  })

  test('any text reaches bash as it was given', async (context) => {
    const { sh } = await open(context, backend)
    const text = fc.string({ unit: fc.constantFrom(...'\'"\\`$!(){};#\n\r\t é😀') })
    const arrives = fc.asyncProperty(text, async (body) => {
      expect(await sh(`cat <<'END'\n${body}\nEND`)).toBe(`${body}\n`)
    })
    await fc.assert(arrives, { seed: 1, numRuns: 40 })
  })

  test('binary output and a flood leave the next command unharmed', async (context) => {
    const { run, sh } = await open(context, backend)
    expect(await sh(String.raw`printf 'a\0\377\342'`)).toBe('a\0\ufffd\ufffd')
    const flood = await run('yes', { timeoutMs: 500 })
    expect(flood.timedOut).toBe(true)
    expect(flood.output.length).toBeLessThan(30_100)
    expect(await sh('sleep 0 & wait; echo next')).toBe('next\n')
  })

  test.for(['time-out', 'exit', 'stopShell'])('a background job lives on until %s', async (end, context) => {
    const { run, stopShell } = await open(context, backend)
    const { sleep, running } = uniqueSleep(context)
    expect((await run(`${sleep} | cat &`)).exitCode).toBe(0)
    await expect.poll(running, PATIENT).toBe(true)
    await (end === 'stopShell' ? stopShell() : end === 'exit' ? run('exit') : run('wait', { timeoutMs: 50 }))
    await expect.poll(running, PATIENT).toBe(false)
  })

  test('the shell dies when Pawl is killed', async (context) => {
    if (backend === 'bubblewrap') needs(context, 'bubblewrap', hasBubblewrap)
    const { sleep, running } = uniqueSleep(context)
    const script = `
      import { bubblewrapBackend, unconfinedBackend } from '${new URL('../../src/sandbox/host/backends.ts', import.meta.url)}'
      const backend = ${backend === 'none' ? 'unconfinedBackend' : 'bubblewrapBackend'}({})
      const workspace = await backend.open({ folder: process.argv[1], network: false, hidden: [] })
      await workspace.run('${sleep}', { timeoutMs: 60000 })`
    const pawl = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', script, scratch()])
    onTestFinished(() => void pawl.kill())
    await expect.poll(running, PATIENT).toBe(true)
    pawl.kill('SIGKILL')
    await expect.poll(running, PATIENT).toBe(false)
  })

  test("toolchain settings reach a user's folder, and no trial", async (context) => {
    const env = { JAVA_HOME: '/opt/java' }
    expect(await (await open(context, backend, { env, folder: scratch() })).sh('echo $JAVA_HOME')).toBe('/opt/java\n')
    expect(await (await open(context, backend, { env })).sh('echo $JAVA_HOME')).toBe('\n')
  })

  test('a warning from a shell that did start is no error', async (context) => {
    const { run } = await open(context, backend, { env: { LC_ALL: 'no_SUCH' }, folder: scratch() })
    expect((await run('sleep 60', { timeoutMs: 1000 })).timedOut).toBe(true)
  })

  test.for(['chmod 0 .', 'rm -rf "$PWD"'])('a new shell starts after %j in scratch space', async (damage, context) => {
    const { sh, stopShell } = await open(context, backend)
    await sh(damage)
    await stopShell()
    expect(await sh('echo next')).toBe('next\n')
  })

  test('a shell that cannot start is an error, not a failed command', async (context) => {
    const { run } = await open(context, backend, { env: { PATH: scratch() } })
    await expect(run('true')).rejects.toMatchObject({ code: 'infrastructure' })
  })
})

test('scratch space is deleted even if its folders were locked', async (context) => {
  const { root, sh, close } = await open(context, 'none')
  await sh(String.raw`mkdir -p a/b $'\377'; touch a/b/c; chmod 0 a/b a .`)
  await close()
  expect(existsSync(root)).toBe(false)
})
