// Installs the locked dependencies unless they are there, so that `npm start` and `npm test` work in a fresh clone.
import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'

const STAMP = 'node_modules/.installed-lock'
const lock = readFileSync('package-lock.json', 'utf8')

if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== lock) {
  console.error('Installing dependencies (about 1 GB on Linux, most of it the engine for local models).')
  // No dependency needs its install script, and some would call for a compiler or Python.
  const command = 'npm install --no-save --ignore-scripts --include=dev --no-audit --no-fund'
  const { status } = spawnSync(command, { shell: true, stdio: ['ignore', 2, 2] })
  if (status !== 0) process.exit(status ?? 1)
  writeFileSync(STAMP, lock)
}
