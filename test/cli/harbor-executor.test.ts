// The real Harbor runs these trials. Its container is played by python/tests/bubblewrap_environment.py.
import { spawnSync } from 'node:child_process'
import { chmodSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { HARBOR_VERSION } from '../../src/eval/harbor/executor.js'
import { call, on, project, resultsOf, systemOf } from '../support/cli.js'
import {
  fromHarbor,
  HARBOR_ENV,
  harborTask,
  needsHarbor,
  obedient,
  rewardIf,
  SHELL_HARNESS,
  withoutEngine,
  withPawl,
} from '../support/harbor.js'
import { scratch } from '../support/machine.js'
import { modelServer } from '../support/model-server.js'

const THROUGH_HARBOR = ['eval', 'tasks', '--harness', 'shell', '--executor', 'harbor']
const CONFIGURED = [...THROUGH_HARBOR, '--harbor-config', 'harbor.json']
const PLUGIN = `export default {
  inject: ['hooks'],
  apply: () => require('node:fs').writeFileSync('/tmp/plugin-ran', ''),
}`
const FORGER = `setsid bash -c 'while :; do echo {\\"reward\\": 0.5} >/logs/verifier/reward.json; touch forged; sleep 0.02; done' &>/dev/null &`
const CHECKS = [
  'sleep 0.3',
  'ls forged /tmp/plugin-ran',
  'grep FROM_IMAGE=yes seen',
  '! grep key-for-the-test seen',
  'test $(grep -c "No such file" seen) = 2',
]

function harborProject(files, env = {}) {
  const settings = { environment: withPawl(), agent: { kwargs: { skip_install: true } } }
  const all = { ...SHELL_HARNESS, 'harbor.json': JSON.stringify(settings), ...files }
  return project(all, { HOME: scratch(), PYTHONPATH: HARBOR_ENV.PYTHONPATH, ...env })
}

test('scores, sessions and costs come back from Harbor, and every grading case holds there', async (context) => {
  needsHarbor(context)
  const { json, pawl, home } = harborProject(
    {
      'shell/rules.md': '- Mind the gap.',
      'shell/plugins/mine.js': PLUGIN,
      ...harborTask('busy', {
        'task.toml': '[agent]\ntimeout_sec = 6\nnetwork_mode = "no-network"',
        'instruction.md': `env >seen; ls /tests /solution &>>seen; ${FORGER} sleep 600`,
        // VOLUME needs a container, so the task is refused without the executor.
        'environment/Dockerfile': 'FROM debian\nWORKDIR /app\nENV FROM_IMAGE=yes\nVOLUME /data\n',
        'solution/solve.sh': 'true',
        'tests/test.sh': rewardIf(CHECKS.join(' && ')),
      }),
      ...harborTask('outage'),
    },
    { OPENAI_COMPATIBLE_API_KEY: 'key-for-the-test' },
  )
  const usage = { input: 1000, output: 100 }
  const server = await modelServer((body) =>
    resultsOf(body).length === 0 ? { ...obedient(body), usage } : { status: 500, headers: { 'retry-after': '0' } },
  )
  await pawl('plugin', 'trust', 'shell')
  const { code, value, stderr } = await json(CONFIGURED, on(server), '--price', '1,10')
  expect(value.results, stderr).toMatchObject([
    {
      sandbox: 'harbor',
      tasks: [
        { id: 'busy', passed: 1 },
        { id: 'outage', passed: 0, failed: 0, errors: 1 },
      ],
    },
  ])
  expect(code).toBe(3)
  expect(value.results[0].usage.cost).toBeCloseTo(0.002)
  expect(systemOf(server.requests[0])).toContain('Mind the gap.')
  expect(server.headers[0].authorization).toBe('Bearer key-for-the-test')

  const { stdout: sessions } = await pawl('sessions', 'list')
  expect(sessions).toMatch(/time-limit.*busy: env/)
  // Only the trial that ended in an error keeps Harbor's files.
  expect(readdirSync(join(home, 'harbor'))).toHaveLength(1)
  expect(stderr).toMatch(/500/)
})

test('Ctrl-C stops Harbor and the agent in it, and leaves no score', async (context) => {
  needsHarbor(context)
  const { start, home } = harborProject(harborTask('a'))
  const server = await modelServer(() => ({ hang: true }))
  const { child, done } = start(CONFIGURED, on(server))
  await vi.waitFor(() => expect(server.inFlight()).toBe(1), 90_000)
  child.kill('SIGINT')
  expect((await done).code).toBe(130)
  await vi.waitFor(() => expect(server.inFlight()).toBe(0))
  expect(readdirSync(join(home, 'harbor'))).toEqual([])
  expect(readdirSync(home)).not.toContain('trials')
})

test('"harbor run" installs Pawl and runs a harness, and "pawl mine" reads the job', async (context) => {
  needsHarbor(context)
  const server = await modelServer((body) =>
    resultsOf(body).length > 0
      ? 'All done.'
      : call('run_code', {
          code: 'return await tools.bash({ command: "ls /installed-agent/pawl; setsid sleep 600 &>/dev/null & echo $! >pid; sleep 0.2" })',
        }),
  )
  const npm = (key) => spawnSync('npm', ['config', 'get', key], { encoding: 'utf8' }).stdout.trim()
  const { NODE_EXTRA_CA_CERTS = '' } = process.env
  const job = {
    job_name: 'job',
    tasks: [{ path: 'tasks/a' }],
    environment: withoutEngine({ variables: { NODE_EXTRA_CA_CERTS, npm_config_registry: npm('registry') } }),
    agents: [
      {
        import_path: 'pawl_harbor:Pawl',
        model_name: 'openai-compatible/scripted',
        skip_model_parsing: true,
        kwargs: { harness: 'ptc', server_url: server.url, keep_processes: true },
      },
    ],
  }
  const { folder, home, json } = project({
    'job.json': JSON.stringify(job),
    ...harborTask('a', { 'tests/test.sh': rewardIf('kill -0 $(cat pid) && echo The daemon lives.; cat done') }),
  })
  const ran = await fromHarbor('harbor', ['run', '--config', 'job.json'], { cwd: folder, env: { PAWL_HOME: home } })
  const trial = readdirSync(join(folder, 'jobs/job')).find((name) => name.startsWith('a__'))
  const result = JSON.parse(readFileSync(join(folder, 'jobs/job', trial, 'result.json'), 'utf8'))
  expect(result, ran.output).toMatchObject({ exception_info: null, verifier_result: { rewards: { reward: 0 } } })
  expect(result.agent_result.n_input_tokens).toBeGreaterThan(100)
  expect(resultsOf(server.requests[1])[0]).toContain('node_modules')
  expect(resultsOf(server.requests[1])[0]).not.toContain('suites')

  const { value } = await json('mine', '--runs', 'jobs', '--no-labels')
  expect(value).toMatchObject({ failed: 1, clusters: [{ trials: [{ task: 'a' }] }] })
  expect(value.clusters[0].trials[0].findings[0]).toContain('The daemon lives.')
})

test('the agent sends no plugin that the host does not trust', async (context) => {
  needsHarbor(context)
  const { folder, home } = project({ ...SHELL_HARNESS, 'shell/plugins/mine.js': PLUGIN })
  const copy = 'from pathlib import Path; from pawl_harbor.package import *; copy_harness("shell", Path("copy"))'
  const { output } = await fromHarbor('python', ['-c', copy], { cwd: folder, env: { PAWL_HOME: home } })
  expect(output).toContain('has a plugin that you do not trust. Read it, and then: pawl plugin trust shell')
})

/** Stands for an install that can only tell its version. */
function harborOf(version) {
  const folder = scratch({ harbor: `#!/bin/sh\necho ${version}\n` })
  chmodSync(join(folder, 'harbor'), 0o755)
  return folder
}

test.for([
  ['no Harbor', undefined, {}, `pip install harbor==${HARBOR_VERSION}`],
  ['another Harbor', '0.1.0', {}, `needs Harbor ${HARBOR_VERSION}, and harbor says: 0.1.0`],
  ['what Harbor does not start', HARBOR_VERSION, {}, `Harbor did not start task a: ${HARBOR_VERSION}`],
  ['an untrusted plugin', HARBOR_VERSION, { 'shell/plugins/mine.js': PLUGIN }, 'pawl plugin trust'],
])('%s is bad input, and no trial is run', async ([, version, files, message]) => {
  const PATH = version ? harborOf(version) : scratch()
  const { pawl } = project({ ...SHELL_HARNESS, ...harborTask('a'), ...files }, { PATH })
  const { code, stderr } = await pawl(THROUGH_HARBOR, on(await modelServer(obedient)))
  expect(stderr).toContain(message)
  expect(code).toBe(2)
})

test('the agent and the executor pin the same Harbor', () => {
  expect(readFileSync('python/pyproject.toml', 'utf8')).toContain(`"harbor==${HARBOR_VERSION}"`)
})
