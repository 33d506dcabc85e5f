// Installs the outside agents that the tests run. They are no dependencies of the package.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

const FOLDER = 'node_modules/.cache/pawl-agents'
const STAMP = join(FOLDER, 'installed')

const manifest = JSON.stringify({
  dependencies: {
    '@anthropic-ai/claude-code': '2.1.358',
    '@earendil-works/pi-coding-agent': '1.10.0',
    '@openai/codex': '0.177.3',
  },
  // It puts its program in place when it is installed.
  allowScripts: { '@anthropic-ai/claude-code': true },
})

if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== manifest) {
  console.error('Installing Claude Code, Codex and pi for the tests (about 1 GB).')
  mkdirSync(FOLDER, { recursive: true })
  writeFileSync(join(FOLDER, 'package.json'), manifest)
  execFileSync('npm', ['install', '--no-audit', '--no-fund', '--loglevel=error'], {
    cwd: FOLDER,
    stdio: ['ignore', 2, 2],
  })
  writeFileSync(STAMP, manifest)
}
