// Starts an outside agent inside its sandbox. Its arguments come from a JSON file, so that no shell reads them.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { openSync, readFileSync, rmSync } from 'node:fs'
import { connect, createServer } from 'node:net'
import { constants } from 'node:os'
import { pipeline } from 'node:stream'

const settings = new URL('launch.json', import.meta.url)
/** @type {{ file: string, argv: string[], env: object, stdin: string, relay?: { port: number, socket: string } }} */
const { file, argv, env, stdin, relay } = JSON.parse(readFileSync(settings, 'utf8'))
// It may hold a secret, and a crash would leave it behind.
rmSync(settings)

// A sandbox without a network has a loopback of its own. This one port of it leads to the gateway.
if (relay) {
  const server = createServer((near) => pipeline(near, connect(relay.socket), near, () => {}))
  await once(server.listen(relay.port, '127.0.0.1'), 'listening')
}

/** @param {NodeJS.ErrnoException} error */
function fail({ code, message }) {
  console.error(code === 'E2BIG' ? 'The prompt is too long for an argument. Read it from stdin.' : message)
  process.exit(127)
}

// `spawn` throws some failures and emits others.
process.on('uncaughtException', fail)
const [argv0, ...args] = argv
spawn(file, args, { argv0, env: { ...process.env, ...env }, stdio: [openSync(stdin, 'r'), 'inherit', 'inherit'] }).on(
  'exit',
  (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code),
)
