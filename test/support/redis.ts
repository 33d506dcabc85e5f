import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:net'
import { onTestFinished } from 'vitest'
import { project } from './cli.js'
import { needs, scratch } from './machine.js'

const hasRedis = spawnSync('redis-server', ['--version']).status === 0

/** Resolves once the stream has said this. */
export function hears(stream, phrase) {
  let heard = ''
  return new Promise((resolve, reject) => {
    stream.on('data', (chunk) => {
      heard = heard.slice(-2000) + chunk
      if (heard.includes(phrase)) resolve(heard)
    })
    stream.on('end', () => reject(new Error(`It never said "${phrase}": ${heard}`)))
  })
}

/** A Redis of the test's own, on loopback. */
export async function redisServer(context, ...settings) {
  needs(context, 'redis-server', hasRedis)
  const probe = createServer()
  await once(probe.listen(0, '127.0.0.1'), 'listening')
  const { port } = probe.address()
  await once(probe.close(), 'close')
  let child = null
  let folder = scratch()

  function start() {
    const place = ['--bind', '127.0.0.1', '--port', port, '--dir', folder]
    child = spawn('redis-server', [...place, '--save', '', '--appendonly', 'yes', ...settings])
    return hears(child.stdout, 'Ready to accept connections')
  }
  function kill() {
    child.kill('SIGKILL')
    return once(child, 'exit')
  }
  onTestFinished(() => void child.kill('SIGKILL'))
  await start()

  const url = `redis://127.0.0.1:${port}`
  return {
    url,
    kill,
    ask: (...command) => spawnSync('redis-cli', ['-p', port, ...command], { encoding: 'utf8' }).stdout.trim(),
    async restart({ forgetful = false } = {}) {
      await kill()
      if (forgetful) folder = scratch()
      await start()
    },
    /** It shares no folder with the coordinator. */
    async worker(flags = [], machine = project()) {
      const running = machine.start('worker', url, '--lease', '2s', flags)
      await hears(running.child.stderr, 'is ready')
      return { ...machine, ...running }
    },
  }
}
