import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { trajectoryOf } from '../../src/eval/atif/export.js'
import { importRuns } from '../../src/eval/atif/import.js'
import { testAgent, testHost } from '../support/agent.js'
import { call, on, project, promptOf, toolsOf } from '../support/cli.js'
import { fromHarbor, harborTask, needsHarbor } from '../support/harbor.js'
import { staff } from '../support/helpers.js'
import { scratch } from '../support/machine.js'
import { modelServer } from '../support/model-server.js'
import { scriptedRun } from '../support/scripted-run.js'

const USAGE = { input: 100, cached: 40, output: 10 }
const plain = (value) => JSON.parse(JSON.stringify(value))

/** A run with an example, reasoning, calls that work, fail and are broken, and a sub-agent that has its own. */
async function busyRun() {
  const replies = [
    {
      reasoning: 'Look first.',
      calls: [
        { name: 'read', arguments: { path: 'a' } },
        { name: 'read', arguments: '{' },
      ],
    },
    call('delegate', { task: 'child', fork: true }),
    call('delegate', { task: 'grandchild' }),
  ]
  const files = {
    a: 'text of a',
    'mine/harness.yaml': 'tools: [read, delegate]',
    'mine/system.md': 'Be brief.',
    'mine/examples/a.yaml': 'prompt: hi\nanswer: hello',
  }
  const script = (_, n) => ({ ...(replies[n] ?? { text: 'done' }), usage: USAGE })
  const run = await scriptedRun('mine', script, { files, flags: ['--price', '1,1'] })
  return { ...run, trajectory: (await run.json('atif', 'export')).value }
}

/** Another agent's run, in which it types each command at a terminal. */
function foreign(commands, more = {}) {
  const steps = [
    { source: 'system', message: 'You are another agent.' },
    { source: 'user', message: [{ type: 'text', text: 'Mend it.' }] },
    ...commands.map((keystrokes, n) => ({
      source: 'agent',
      message: '',
      tool_calls: [{ tool_call_id: `c${n}`, function_name: 'bash_command', arguments: { keystrokes } }],
      observation: { results: [{ content: `screen ${n}` }] },
    })),
    { source: 'agent', message: 'Done.' },
  ].map((step, index) => ({ step_id: index + 1, ...step }))
  return { schema_version: 'ATIF-v1.6', session_id: 's', agent: { name: 'other', version: '1' }, steps, ...more }
}

test('an export has every step, result, sub-agent and token', async () => {
  const { trajectory, id } = await busyRun()
  expect(trajectory).toMatchObject({ schema_version: 'ATIF-v1.7', trajectory_id: id, agent: { name: 'pawl' } })
  const [child] = trajectory.subagent_trajectories
  expect(trajectory.steps).toMatchObject([
    { step_id: 1, source: 'system', message: expect.stringContaining('Be brief.') },
    { source: 'user', message: 'hi', is_copied_context: true },
    { source: 'agent', message: 'hello', is_copied_context: true },
    { source: 'user', message: 'go' },
    {
      reasoning_content: 'Look first.',
      metrics: { prompt_tokens: 100, cached_tokens: 40, completion_tokens: 10 },
      tool_calls: [{ tool_call_id: 'call_0_0', function_name: 'read', arguments: { path: 'a' } }, { arguments: {} }],
      observation: {
        results: [
          { source_call_id: 'call_0_0', content: expect.stringContaining('text of a') },
          { source_call_id: 'call_0_1', extra: { is_error: true } },
        ],
      },
    },
    { observation: { results: [{ subagent_trajectory_ref: [{ trajectory_id: child.trajectory_id }] }, {}] } },
    { step_id: 7, message: 'done' },
  ])
  expect(trajectory.subagent_trajectories).toMatchObject([{ subagent_trajectories: [{ session_id: id }] }])
  expect(trajectory.final_metrics).toMatchObject({
    total_prompt_tokens: 600,
    total_cost_usd: expect.closeTo(0.00066, 8),
  })
})

test("Harbor's validator accepts exports of busy, compacted, failed and imported sessions", async (context) => {
  needsHarbor(context)
  const exportOf = async (harness, script, options) => {
    const { send, host, session } = await testAgent(harness, script, options)
    await send('go')
    return trajectoryOf(host.sessions, session.header.id)
  }
  const wordy = { ...call('read', { path: 'long' }), text: 'I think so. '.repeat(150) }
  const compacted = await exportOf(
    { 'harness.yaml': 'tools: [read]\nplugins: [compaction]\nlimits: {steps: 10}' },
    (body) => (toolsOf(body).length > 0 ? wordy : 'The notes.'),
    { contextWindow: 4000, files: { long: 'a line\n'.repeat(200) } },
  )
  expect(compacted.steps.find(({ extra }) => extra?.event === 'compaction').message).toContain('The notes.')
  const failed = await exportOf({ 'harness.yaml': 'tools: []' }, () => ({ status: 400 }))
  const { host } = await testHost()
  const folder = scratch({ 'foreign.json': JSON.stringify(foreign(['ls'])) })
  const [{ session }] = importRuns({ host, home: scratch() }, [join(folder, 'foreign.json')])
  const good = [(await busyRun()).trajectory, compacted, failed, trajectoryOf(host.sessions, session), foreign(['ls'])]
  const paths = [...good, { ...failed, steps: failed.steps.map((step) => ({ ...step, step_id: 9 })) }].map((one, n) => {
    writeFileSync(join(folder, `${n}.json`), JSON.stringify(one))
    return `${n}.json`
  })
  const validate = `import json, pathlib, sys
from harbor.utils.trajectory_validator import TrajectoryValidator
def errors(path):
    validator = TrajectoryValidator()
    validator.validate(pathlib.Path(path))
    return validator.errors
print(json.dumps([errors(path) for path in sys.argv[1:]]))`
  const { output } = await fromHarbor('python', ['-c', validate, ...paths], { cwd: folder })
  expect(JSON.parse(output)).toEqual([...good.map(() => []), [expect.stringContaining('step_id')]])
})

test('an import and an export give back the same steps', async () => {
  const { host } = await testHost()
  const home = scratch()
  const text = fc.string({ unit: 'grapheme', maxLength: 12 })
  const used = fc.record({ function_name: text, arguments: fc.dictionary(text, text), content: text })
  const step = fc.oneof(
    text.map((message) => ({ source: 'user', message })),
    fc.tuple(text, fc.array(used, { minLength: 1, maxLength: 3 }), fc.nat()).map(([message, calls, tokens]) => ({
      source: 'agent',
      message,
      metrics: { prompt_tokens: tokens },
      tool_calls: calls.map(({ content: _, ...made }, n) => ({ tool_call_id: `c${n}`, ...made })),
      observation: { results: calls.map(({ content }, n) => ({ source_call_id: `c${n}`, content })) },
    })),
  )
  const holds = (given) => {
    const steps = plain(given).map((one, n) => ({ ...one, timestamp: new Date((n + 1) * 1e9).toISOString() }))
    writeFileSync(join(home, 'run.json'), JSON.stringify(foreign([], { steps })))
    const [{ session }] = importRuns({ host, home }, [join(home, 'run.json')])
    expect(plain(trajectoryOf(host.sessions, session))).toMatchObject({ agent: { name: 'other' }, steps })
  }
  fc.assert(fc.property(fc.array(step, { minLength: 1, maxLength: 5 }), holds), { seed: 1, numRuns: 40 })
})

/** The files that Harbor leaves of a trial. */
function trial(task, trajectory, reward, exception) {
  const result = {
    task_name: `org/${task}`,
    task_id: { path: `somewhere/${task}` },
    verifier_result: { rewards: { reward } },
    exception_info: exception && { exception_type: exception, exception_message: 'as it was' },
  }
  return {
    [`jobs/j/${task}__1/result.json`]: JSON.stringify(result),
    [`jobs/j/${task}__1/verifier/test-stdout.txt`]: 'out.txt is missing',
    [`jobs/j/${task}__1/agent/trajectory.json`]:
      typeof trajectory === 'string' ? trajectory : JSON.stringify(trajectory),
  }
}

const JOB = {
  'jobs/j/result.json': '{"n_total_trials": 7}',
  ...trial('loop-1', foreign(['make', 'make', 'make']), 0),
  ...trial('loop-2', foreign(['ls', './go', './go', './go']), 0),
  ...trial('slow', foreign(['ls', 'cat x']), 0, 'AgentTimeoutError'),
  ...trial('good', foreign(['make']), 1),
  ...trial('outage', foreign([]), 0, 'ApiRateLimitError'),
  ...trial('torn', '{"agent": {"na', 0),
}
const clustersIn = ({ clusters }) =>
  clusters.map(({ signature, trials }) => [...Object.values(signature), ...trials.map(({ task }) => task)].join())

test("a job's failures are mined, its errors are set apart, and each run is stored once", async () => {
  const { json, pawl } = project(JOB)
  const { value } = await json('mine', '--runs', 'jobs', '--no-labels')
  expect(value).toMatchObject({ passed: 1, failed: 3, errors: 2 })
  expect(clustersIn(value)).toEqual([
    'missing file,repeated a call,unlabelled,loop-1,loop-2',
    'time-limit,only looked,unlabelled,slow',
  ])
  const { stdout } = await pawl('atif', 'import', 'jobs/j')
  expect(stdout).toMatch(/torn +error: .*trajectory\.json is not valid JSON.*\n6 runs, 5 sessions/)
  expect((await json('sessions', 'list')).value).toHaveLength(5)
})

test('with a suite, the model that names mistakes sees held-in runs only', async () => {
  const { json } = project({
    ...JOB,
    ...harborTask('loop-1'),
    ...harborTask('loop-2', { 'task.toml': '[metadata]\nsplit = "test"' }),
  })
  const server = await modelServer(staff())
  const { value } = await json('mine', 'tasks', '--runs', 'jobs', on(server))
  expect(clustersIn(value)).toEqual(['missing file,repeated a call,wrong letter case,loop-1'])
  expect(server.requests.map(promptOf)).toEqual([expect.stringMatching(/make.*screen 2/s)])
})

test('a bare trajectory has no score, and is read with the file that continues it', async () => {
  const { json, pawl } = project({
    'a.json': `\uFEFF${JSON.stringify(foreign(['make', 'make'], { continued_trajectory_ref: 'more.json' }))}\r\n`,
    'more.json': JSON.stringify(foreign(['make'], { schema_version: 'ATIF-v1.0' })),
  })
  expect((await pawl('mine', '--runs', 'a.json', '--no-labels')).stdout).toContain('pass --assume-failed')
  const { value } = await json('mine', '--runs', 'a.json', '--no-labels', '--assume-failed')
  expect(clustersIn(value)).toEqual(['failed check,repeated a call,unlabelled,a'])
})

test.each([
  ['{"steps":', /run\.json is not valid JSON/],
  [`${'['.repeat(5000)}${']'.repeat(5000)}`, /nested over 100 deep/],
  [foreign([], { schema_version: 'ATIF-v2.0' }), /reads ATIF-v1.0 to ATIF-v1.8/],
  [foreign([], { steps: [{ source: 'robot', message: '' }] }), /step 1.*should be system, user or agent/],
  [foreign([], { continued_trajectory_ref: 'run.json' }), /in a circle/],
  [foreign([], { continued_trajectory_ref: '../other.json' }), /not beside it/],
])('bad trajectory %# is refused, and stores nothing', async (given, message) => {
  const { host } = await testHost()
  const home = scratch({ 'run.json': typeof given === 'string' ? given : JSON.stringify(given) })
  expect(() => importRuns({ host, home }, [join(home, 'run.json')])).toThrow(message)
  expect(host.sessions.list()).toEqual([])
})
