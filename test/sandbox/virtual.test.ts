import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { scratch } from '../support/machine.js'
import { open } from './support.js'

test('many workspaces run at once, apart, and leave the globals of the process alone', async (context) => {
  const globals = () => [Function, setTimeout, TextDecoder, Proxy, process.env, Error.prepareStackTrace]
  const before = globals()
  const workspaces = await Promise.all(Array.from({ length: 30 }, () => open(context, 'virtual')))
  const outputs = workspaces.map(({ sh }, n) => sh(`echo ${n} > mine; until test -e go; do sleep 0.5; done; cat mine`))
  for (const { files } of workspaces) await expect.poll(() => files.kind('mine'), { timeout: 60_000 }).toBe('file')
  for (const [index, value] of globals().entries()) expect(value).toBe(before[index])
  for (const { files } of workspaces) await files.write('go', '')
  expect(await Promise.all(outputs)).toEqual(workspaces.map((_, n) => `${n}\n`))
  expect(new TextDecoder().decode(Buffer.from('\ufeffa'))).toBe('a')
})

test.for([
  's=a; while :; do s=$s$s; done',
  'f() { f; }; f',
  'awk "BEGIN { while (1) {} }"',
  'echo x > $(echo no)/f',
  'curl --version',
])('%j is a failed command, and the workspace goes on', async (command, context) => {
  const { run, sh } = await open(context, 'virtual')
  expect((await run(command)).exitCode).toBeGreaterThan(0)
  expect(await sh('echo next')).toBe('next\n')
})

test('a loop that cannot pause still times out', async (context) => {
  const { run } = await open(context, 'virtual')
  expect(await run('eval "while :; do :; done"', { timeoutMs: 50 })).toMatchObject({ exitCode: null, timedOut: true })
})

test('an endless loop inside sed times out, holds up no other workspace, and leaves the files', async (context) => {
  const [stuck, other] = [await open(context, 'virtual'), await open(context, 'virtual')]
  await stuck.sh('echo text > kept')
  const looping = stuck.run("sed -i ':a;s/$/more/;ta' kept", { timeoutMs: 500 })
  expect(await Promise.race([looping, other.sh('echo free')])).toBe('free\n')
  expect(await looping).toMatchObject({ exitCode: null, timedOut: true })
  expect(await stuck.sh('cat kept')).toBe('text\n')
})

test('files in memory have a limit', async (context) => {
  const { files } = await open(context, 'virtual')
  await expect(files.write('big', new Uint8Array(65 * 2 ** 20))).rejects.toThrow('Cannot write big')
})

test('the shell stays inside a real folder, and away from hidden paths and FIFOs', async (context) => {
  const outside = scratch({ key: 'secret' })
  const folder = scratch({ 'state/key': 'secret' })
  symlinkSync(outside, join(folder, 'out'))
  execFileSync('mkfifo', [join(folder, 'fifo')])
  const { run } = await open(context, 'virtual', { folder, hidden: [join(folder, 'state')] })
  const reads = [`cat ${outside}/key`, 'cat out/key', 'cat state/key', 'grep -r secret .', 'cat fifo']
  for (const command of [...reads, 'echo x > out/key', 'touch out/new', 'mv state moved', 'rm -r state']) {
    const { output, exitCode } = await run(command)
    expect(output, command).not.toContain('secret')
    expect(exitCode, command).toBeGreaterThan(0)
  }
  expect(readdirSync(outside)).toEqual(['key'])
  expect(readFileSync(join(outside, 'key'), 'utf8')).toBe('secret')
})
