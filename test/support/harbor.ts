import { execFile, spawnSync } from 'node:child_process'
import { chmodSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { call, MAIN, promptOf, resultsOf } from './cli.js'
import { hasBubblewrap, needs, scratch } from './machine.js'

const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url))

/** A verifier that gives 1 if the command succeeds, and else 0. */
export const rewardIf = (command) => `#!/bin/bash\n${command}\necho $((! $?)) >/logs/verifier/reward.txt\n`

/**
 * The files of the task `tasks/NAME`, which passes when /app/done exists. Its instruction is the command that `obedient`
 * runs. A file given as null is left out.
 */
export function harborTask(name, files = {}) {
  const all = {
    'task.toml': '[metadata]\nsplit = "held-in"\n',
    'instruction.md': 'touch done\n',
    'environment/Dockerfile': 'FROM debian\nWORKDIR /app\n',
    'tests/test.sh': rewardIf('test -e /app/done'),
    ...files,
  }
  const kept = Object.entries(all).filter(([, text]) => text !== null)
  return Object.fromEntries(kept.map(([path, text]) => [`tasks/${name}/${path}`, text]))
}

export const SHELL_HARNESS = { 'shell/harness.yaml': 'tools: [bash]' }

/** A model that runs its prompt as a command, and then ends. */
export const obedient = (body) => (resultsOf(body).length > 0 ? 'done' : call('bash', { command: promptOf(body) }))

/** What the model was told in reply to the command that starts so. */
export function outputOf(server, start) {
  return resultsOf(server.requests.findLast((body) => promptOf(body).startsWith(start))).join('')
}

const HARBOR = spawnSync('sh', ['-c', 'command -v harbor'], { encoding: 'utf8' }).stdout.trim()

export const HARBOR_ENV = {
  PYTHONPATH: ['python', 'python/tests'].map(inRepository).join(':'),
  HARBOR_TELEMETRY: '0',
  LITELLM_LOCAL_MODEL_COST_MAP: 'True',
}

export function needsHarbor(context) {
  needs(context, 'harbor on PATH, from a virtual environment', HARBOR)
  needs(context, 'bubblewrap', hasBubblewrap)
}

/** Runs a program of Harbor's virtual environment, with a home of its own. */
export function fromHarbor(program, args, { cwd, env } = {}) {
  const options = { cwd, env: { PATH: process.env.PATH, HOME: scratch(), ...HARBOR_ENV, ...env } }
  return new Promise((resolve) =>
    execFile(join(dirname(HARBOR), program), args, options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, output: stdout + stderr }),
    ),
  )
}

/** Harbor's settings for an environment that needs no container engine, and has Node. */
export function withoutEngine({ lent = [], variables = {}, programs = [] } = {}) {
  const node = dirname(dirname(process.execPath))
  const PATH = [...programs, join(node, 'bin'), '/usr/bin', '/bin'].join(':')
  return {
    import_path: 'bubblewrap_environment:Bubblewrap',
    kwargs: { lent: [node, ...programs, ...lent], variables: { PATH, ...variables } },
  }
}

/** The same with this build of Pawl in the image, which saves an install in each trial. */
export function withPawl() {
  const folder = scratch({ pawl: `#!/bin/sh\nexec node '${MAIN}' "$@"\n` })
  chmodSync(join(folder, 'pawl'), 0o755)
  const lent = ['package.json', 'dist', 'examples', 'guest', 'presets', 'node_modules'].map(inRepository)
  return withoutEngine({ lent, programs: [folder] })
}
