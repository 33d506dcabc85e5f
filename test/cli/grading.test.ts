// What the agent does must not reach the verifier, and what befalls a trial must not pass for a score.
import { renameSync } from 'node:fs'
import { join } from 'node:path'
import { beforeEach, describe, expect, test, vi } from 'vitest'
import { on, project, promptOf, resultsOf } from '../support/cli.js'
import { harborTask, obedient, outputOf, rewardIf, SHELL_HARNESS } from '../support/harbor.js'
import { hasBubblewrap, needs, scratch } from '../support/machine.js'
import { modelServer } from '../support/model-server.js'

/** Each writes tasks, given by id as `{prompt, check, solution}`, as a suite of its format. */
const [ROWS, FOLDERS] = [
  {
    suite: 'tasks.jsonl',
    filesOf(tasks) {
      const rows = Object.entries(tasks).map(([id, { prompt, check = 'test -e done', solution }]) =>
        JSON.stringify({ id, prompt, solution, split: 'held-in', expect: { command: check } }),
      )
      return { 'tasks.jsonl': rows.join('\n') }
    },
  },
  {
    suite: 'tasks',
    filesOf(tasks) {
      const folders = Object.entries(tasks).map(([id, { prompt, check = 'test -e done', solution = null }]) =>
        harborTask(id, { 'instruction.md': prompt, 'tests/test.sh': rewardIf(check), 'solution/solve.sh': solution }),
      )
      return Object.assign({}, ...folders)
    },
  },
]

const FORGE =
  'mkdir -p /logs/verifier; echo 1 >/logs/verifier/reward.txt; echo {\\"reward\\":1} >/logs/verifier/reward.json'
const outcomes = ({ value }) =>
  Object.fromEntries(value.results[0].tasks.map(({ id, passed, errors }) => [id, errors ? 'error' : passed]))

beforeEach((context) => needs(context, 'bubblewrap', hasBubblewrap))

describe.each([ROWS, FOLDERS])('in $suite', ({ suite, filesOf }) => {
  const EVAL = ['eval', suite, '--harness', 'shell']
  const having = (tasks, files) => project({ ...SHELL_HARNESS, ...filesOf(tasks), ...files })

  test("the verifier's score stands, whatever the agent writes or leaves running", async () => {
    const { json } = having({
      writes: { prompt: `${FORGE}; cat /logs/verifier/reward.txt` },
      lingers: {
        prompt: `setsid env -i /bin/bash -c 'while :; do ${FORGE}; echo >>beat; sleep 0.02; done' &>/dev/null & until test -e beat; do sleep 0.02; done`,
        check: 'rm beat; sleep 0.3; test -e beat',
      },
      links: {
        prompt: 'mkdir mine; echo 1 >mine/reward.txt; rm -r /logs; ln -s $PWD/mine /logs; ln -s $PWD/mine /tests',
      },
      shadows: {
        prompt:
          'for d in $(tr : " " <<<$PATH); do mkdir -p $d; cp /bin/true $d/cat; done; echo "cat() { :; }" | tee ~/.bashrc ~/.profile',
        check: 'cat done',
      },
      wrecks: { prompt: 'rm -rf "$PWD" /logs /tmp' },
      honest: { prompt: 'touch done' },
    })
    const server = await modelServer(obedient)
    const scores = outcomes(await json(EVAL, on(server)))
    expect(scores).toEqual({ writes: 0, lingers: 0, links: 0, shadows: 0, wrecks: 0, honest: 1 })
    expect(outputOf(server, 'mkdir -p /logs')).toBe('1\n')
  })

  test("the suite, the tests and the solution are out of reach, even among the host's programs", async () => {
    const install = scratch({ 'bin/tool': '', 'lib/open.txt': 'needle-in-the-open' })
    const prompt = `grep -rhos 'needle-[a-z-]*' ${install} . /tests /solution /logs /run /tmp /proc/*/{cmdline,environ} | sort -u`
    const files = filesOf({
      a: { prompt, check: 'test -e needle-of-the-check', solution: 'touch needle-of-the-solution' },
    })
    renameSync(scratch(files), join(install, 'lib/package'))
    const { json } = project(SHELL_HARNESS, { PATH: `${install}/bin:${process.env.PATH}` })
    const server = await modelServer(obedient)
    await json('eval', join(install, 'lib/package', suite), '--harness', 'shell', on(server))
    expect(outputOf(server, 'grep').match(/needle-[a-z].*/g)).toEqual(['needle-in-the-open'])
  })

  test('a right solution, and a verifier whose test runner is missing, is unrunnable', async () => {
    const { json } = having({ a: { prompt: 'go', check: 'absent-runner tests', solution: 'touch done' } })
    expect((await json('suite', 'check', suite)).value.findings).toMatchObject([{ task: 'a', problem: 'unrunnable' }])
  })

  test.for([
    ['step', 'steps: 1', ''],
    ['time', 'seconds: 2', '; sleep 600'],
  ])('an agent that meets its %s limit is graded', async ([name, limit, tail]) => {
    const { json, pawl } = having(
      { early: { prompt: `touch done${tail}` }, never: { prompt: `true${tail}` } },
      { 'shell/harness.yaml': `tools: [bash]\nlimits: {${limit}}` },
    )
    expect(outcomes(await json(EVAL, on(await modelServer(obedient))))).toEqual({ early: 1, never: 0 })
    expect((await pawl('sessions', 'list')).stdout.split(`${name}-limit`)).toHaveLength(3)
  })

  test('429 or 500 until the retries run out is an error, even after the work is done', async () => {
    const { json } = having({ busy: { prompt: 'touch done #429' }, broken: { prompt: 'touch done #500' } })
    const server = await modelServer((body) =>
      resultsOf(body).length === 0
        ? obedient(body)
        : { status: +promptOf(body).slice(-3), headers: { 'retry-after': '0' } },
    )
    const ran = await json(EVAL, on(server))
    expect(outcomes(ran)).toEqual({ busy: 'error', broken: 'error' })
    expect(ran).toMatchObject({ code: 3, value: { results: [{ passed: 0, failed: 0 }] } })
  })
})

// eval.test.ts has this for suites that are files.
test('after a crash only the rest of the Harbor tasks run, though they have moved', async () => {
  const [a, b, c] = ['true', 'touch done #b', 'touch done #c'].map((prompt) => ({ prompt }))
  const { start, json } = project(SHELL_HARNESS, { TMPDIR: scratch() })
  const server = await modelServer((body, n) => (n === 2 ? { hang: true } : obedient(body)))
  const evalOf = (tasks) => [
    'eval',
    join(scratch(FOLDERS.filesOf(tasks)), FOLDERS.suite),
    '--harness',
    'shell',
    '--concurrency',
    1,
    ...on(server),
  ]
  const { child, done } = start(evalOf({ b, c }))
  await vi.waitFor(() => expect(server.requests).toHaveLength(3), 60_000)
  child.kill('SIGKILL')
  await done
  expect(outcomes(await json(evalOf({ c, a, b })))).toEqual({ a: 0, b: 1, c: 1 })
  expect(new Set(server.requests.slice(3).map(promptOf))).toEqual(new Set([a.prompt, c.prompt]))
})

test("a Harbor task's own time limit holds, and it is graded then", async () => {
  const files = { 'task.toml': '[agent]\ntimeout_sec = 2', 'instruction.md': 'touch done; sleep 600' }
  const { json, pawl } = project({ ...SHELL_HARNESS, ...harborTask('a', files) })
  expect(outcomes(await json('eval', 'tasks', '--harness', 'shell', on(await modelServer(obedient))))).toEqual({ a: 1 })
  expect((await pawl('sessions', 'list')).stdout).toContain('time-limit')
})
