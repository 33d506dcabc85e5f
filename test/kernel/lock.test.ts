import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { expect, onTestFinished, test } from 'vitest'
import { takeLock } from '../../src/kernel/lock.js'
import { scratch } from '../support/machine.js'

const deadPid = () => String(spawnSync(process.execPath, ['-e', '']).pid)

/** Tries each path that it is sent, answers what came of it, and holds what it took. */
const RIVAL = `
import { createInterface } from 'node:readline'
import { takeLock } from '${new URL('../../dist/kernel/lock.js', import.meta.url)}'
for await (const path of createInterface(process.stdin)) {
  try {
    takeLock(path, 'It')
    console.log('taken')
  } catch (error) {
    console.log(error.message.startsWith('It is in use by process') ? 'refused' : error.message)
  }
}`

function rival() {
  const child = spawn(process.execPath, ['--input-type=module', '-e', RIVAL])
  onTestFinished(() => void child.kill())
  const answers = createInterface(child.stdout)
  return async (path) => {
    child.stdin.write(`${path}\n`)
    return (await once(answers, 'line'))[0]
  }
}

test("of the processes that find a dead writer's lock at once, exactly one takes it", async () => {
  const dead = deadPid()
  const names = Array.from({ length: 1500 }, (_, n) => `${n}.lock`)
  const folder = scratch(Object.fromEntries(names.map((name) => [name, dead])))
  const rivals = [rival(), rival(), rival()]
  for (const name of names) {
    const answers = await Promise.all(rivals.map((ask) => ask(join(folder, name))))
    expect(answers.sort()).toEqual(['refused', 'refused', 'taken'])
  }
  expect(readdirSync(folder).sort()).toEqual(names.sort())
})

test('a process that died while taking a lock over does not block the next', () => {
  const folder = scratch({ 'log.lock': deadPid(), 'log.lock.takeover': deadPid() })
  takeLock(join(folder, 'log.lock'), 'It')()
  expect(readdirSync(folder)).toEqual([])
})
