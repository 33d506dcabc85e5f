import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { on } from '../support/cli.js'
import { agentProject, agentServer, DUMMY_KEY, jsonl, PUPIL, QUICK_GATE, SMALL_QUIZ } from '../support/outside.js'

const task = (expectation, more = {}) =>
  jsonl({ id: 't', split: 'held-in', prompt: 'go', expect: expectation, ...more })
const script = (body) => `#!/bin/bash\n${body}\n`

/** An agent of the user's own: a shell tool, and a loop over chat completions. It shrugs off errors. */
const LOOP = `
import { execSync } from 'node:child_process'
const messages = [{ role: 'user', content: process.argv[2] }]
for (;;) {
  const response = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {
    method: 'POST',
    headers: { authorization: 'Bearer ' + process.env.OPENAI_API_KEY },
    body: JSON.stringify({ model: 'its-default', messages }),
  })
  if (!response.ok) process.exit(0)
  const deltas = (await response.text()).match(/{.*}/g).flatMap((line) => JSON.parse(line).choices[0]?.delta ?? [])
  const [call] = deltas.flatMap((delta) => delta.tool_calls ?? [])
  if (!call) process.stdout.write(deltas.map((delta) => delta.content ?? '').join(''), () => process.exit(0))
  if (!call) break
  const content = String(execSync(JSON.parse(call.function.arguments).command))
  messages.push({ role: 'assistant', tool_calls: [call] }, { role: 'tool', tool_call_id: call.id, content })
}`
const LOOPING = ['--agent', 'node ./loop.mjs {prompt}']

/** One eval of `agent.sh`, or of the agent that the flags name. */
async function evalOf(context, files, flags = ['--agent', './agent.sh'], env = {}) {
  const user = agentProject(context, { 'loop.mjs': LOOP, ...files }, env)
  const { value, ...ended } = await user.json('eval', 'suite.jsonl', flags)
  const [result] = value.results ?? []
  const show = async () => (await user.pawl('sessions', 'show', result.tasks[0].sessions[0])).stdout
  return { ...user, ...ended, ...result, ...result?.tasks[0], value, show }
}

describe('any command line', () => {
  const HOSTILE = `a'b"c $(touch x) \`touch x\`; {rules} $& \u2028 é\n-- second line`

  test.for([
    ['on stdin', './agent.sh', 'cat > said'],
    ['as an argument', './agent.sh {prompt}', '{ cat; printf %s "$1"; } > said'],
  ])('gets the prompt as text, %s', async ([, line, body], context) => {
    const suite = task({ files: { said: HOSTILE }, absent: ['x'] }, { prompt: HOSTILE })
    const run = await evalOf(context, { 'suite.jsonl': suite, 'agent.sh': script(body) }, ['--agent', line])
    expect([run.code, run.passed, run.usage.cost]).toEqual([0, 1, null])
  })

  test("finds the rules after the task's own, and the skills, which are gone again before grading", async (context) => {
    const expectation = { answer: 'Theirs.\n\nOurs.\n---\nname: s\ndescription: Do it.', absent: ['.agents'] }
    const run = await evalOf(
      context,
      {
        'suite.jsonl': task(
          { ...expectation, files: { 'AGENTS.md': 'Theirs.\nAdded.\n' } },
          { files: { 'AGENTS.md': 'Theirs.\n' } },
        ),
        'agent.sh': script('cat AGENTS.md; head -3 .agents/skills/s/SKILL.md; echo Added. >> AGENTS.md'),
        'h/rules.md': 'Ours.\n',
        'h/skills/s/skill.md': 'Do it.',
        'h/system.md': 'Unread.',
        'h/harness.yaml': 'loop: one-step',
      },
      ['--agent', './agent.sh', '--harness', 'h'],
    )
    expect(run.failures).toBeUndefined()
    expect(run.stderr).toContain('agent.sh ignores these parts of h: system.md, "loop" in harness.yaml.')
  })

  test('given {rules}, it has the workspace to itself', async (context) => {
    const files = {
      'suite.jsonl': task({ answer: 'Ours.' }),
      'agent.sh': script('ls -A; cat "$1"'),
      'AGENTS.md': 'Ours.',
    }
    expect((await evalOf(context, files, ['--agent', './agent.sh {rules}'])).passed).toBe(1)
  })

  test('its steps, tokens and cost are read from its requests, which all go to the model under test', async (context) => {
    const server = await agentServer((_request, n) => (n === 0 ? { shell: 'echo $OPENAI_API_KEY' } : 'done'))
    const flags = [...LOOPING, ...on(server), '--price', '1,2']
    const env = { OPENAI_COMPATIBLE_API_KEY: DUMMY_KEY }
    const run = await evalOf(context, { 'suite.jsonl': task({ answer: 'done' }) }, flags, env)
    expect([run.passed, run.usage]).toEqual([1, { input: 240, cached: 40, output: 20, cost: 280e-6 }])
    expect(server.requests.map(({ model }) => model)).toEqual(['scripted', 'scripted'])
    expect(server.headers[0].authorization).toBe(`Bearer ${DUMMY_KEY}`)
    expect(await run.show()).toMatch(/the agent is node .*> bash .*\[bash result\]\npawl-.*\[assistant\]\ndone/s)
    expect((await run.pawl('replay', run.sessions[0])).stderr).toContain('Pawl cannot run again')
    expect((await run.pawl('sessions', 'request', run.sessions[0], 1)).stderr).toContain('they are not kept')
  })

  test('it runs unconfined when asked, and a named secret reaches it and not the log', async (context) => {
    const files = {
      'suite.jsonl': task({ files: { out: DUMMY_KEY } }),
      'agent.sh': script('printf $MY_KEY$OTHER | tee out'),
    }
    const flags = ['--agent', './agent.sh', '--agent-env', 'MY_KEY', '--sandbox', 'none']
    const run = await evalOf(context, files, flags, { MY_KEY: DUMMY_KEY, OTHER: 'leak' })
    expect([run.passed, run.sandbox]).toEqual([1, 'none'])
    expect(await run.show()).toContain('[assistant]\n[MY_KEY hidden]')
  })

  test('a changed agent runs afresh, and the same one resumes', async (context) => {
    const files = {
      'suite.jsonl': task({ answer: 'b' }),
      'agent.sh': script('cat "$(dirname "$0")/lib/word"'),
      'lib/word': 'a',
    }
    const flags = ['--agent', './agent.sh', '--agent-files', 'lib']
    const run = await evalOf(context, files, flags)
    const again = async (...more) => (await run.json('eval', 'suite.jsonl', flags, more)).value.results[0].tasks[0]
    expect([run.passed, (await again()).sessions]).toEqual([0, run.sessions])
    expect((await again('--agent-version', '2')).sessions).not.toEqual(run.sessions)
    writeFileSync(join(run.folder, 'lib/word'), 'b')
    expect((await again()).passed).toBe(1)
  })

  test('gate and plan take it too', async (context) => {
    const files = {
      'quiz.jsonl': SMALL_QUIZ,
      'pupil.sh': PUPIL,
      'old/AGENTS.md': 'Hi.',
      'new/AGENTS.md': 'Use capitals.',
    }
    const user = agentProject(context, files)
    const gate = await user.pawl(
      'gate',
      'quiz.jsonl',
      '--agent',
      './pupil.sh',
      ...QUICK_GATE,
      '--incumbent',
      'old',
      '--candidate',
      'new',
    )
    expect([gate.code, gate.stdout]).toEqual([0, expect.stringContaining('its own model in pupil.sh')])
    const plan = await user.pawl('plan', 'quiz.jsonl', '--agent', './pupil.sh', '--harness', 'old', '--pilot', 1)
    expect([plan.code, plan.stderr]).toEqual([0, expect.stringMatching(/(pass|fail) +held-in/)])
  })
})

describe('grading', () => {
  test('the suite, its history and all state are out of reach, also inside a folder that is lent', async (context) => {
    const look =
      'cd "$(dirname "$0")"; cat notes suite.jsonl .git/HEAD 2>/dev/null; ls -A state; ls -A ~/.. | grep suite; true'
    const files = {
      'suite.jsonl': task({ answer: 'seen' }),
      'agent.sh': script(look),
      notes: 'seen',
      '.git/HEAD': 'ref',
    }
    const run = await evalOf(context, files, ['--agent', './agent.sh', '--agent-files', '.'], { PAWL_HOME: 'state' })
    expect([run.passed, run.failures]).toEqual([1, undefined])
  })

  test('it reaches only its model, unless given the network, which the verifier still lacks', async (context) => {
    const server = await agentServer(() => 'done')
    const reach = `(: >/dev/tcp/127.0.0.1/${new URL(server.url).port}) 2>/dev/null`
    const files = {
      'suite.jsonl': task({ answer: 'reached', command: `! ${reach}` }),
      'agent.sh': script(`${reach} && echo reached; true`),
    }
    const flags = ['--agent', './agent.sh', ...on(server)]
    expect((await evalOf(context, files, flags)).failed).toBe(1)
    expect((await evalOf(context, files, [...flags, '--agent-network'])).passed).toBe(1)
  })

  test('at its time limit it is ended with all that it started, and graded', async (context) => {
    const run = await evalOf(
      context,
      {
        'suite.jsonl': task({ command: 'rm beat && sleep 0.3 && test ! -e beat' }),
        'agent.sh': script('setsid bash -c "while :; do touch beat; sleep 0.05; done" & sleep 60'),
        'h/harness.yaml': 'limits: { seconds: 2 }',
      },
      ['--agent', './agent.sh', '--harness', 'h'],
    )
    expect(run.passed).toBe(1)
    expect(await run.show()).toContain('-- time-limit')
  })

  test('on a Harbor task it sees no tests, and its own reward counts for nothing', async (context) => {
    const server = await agentServer((_request, n) => {
      const shell = 'ls /tests /solution > seen 2>/dev/null; echo $COLOUR > out; echo 1 > /logs/verifier/reward.txt'
      return n === 0 ? { shell } : 'done'
    })
    const user = agentProject(context, {
      'loop.mjs': LOOP,
      'tasks/t/task.toml': 'version = "1.0"\n[environment]\nallow_internet = false\n',
      'tasks/t/instruction.md': 'go',
      'tasks/t/environment/Dockerfile': 'FROM debian\nWORKDIR /app\nENV COLOUR=red\n',
      'tasks/t/solution/solve.sh': script('true'),
      'tasks/t/tests/test.sh': script(
        'grep -q red /app/out && [ ! -s /app/seen ] && echo 0.5 > /logs/verifier/reward.txt',
      ),
    })
    const { value, stderr } = await user.json('eval', 'tasks', LOOPING, on(server))
    expect(value.results[0].score, stderr).toBe(0.5)
  })

  test('a budget stops it in the middle of a trial', async (context) => {
    const server = await agentServer(() => ({ shell: 'true' }))
    const run = await evalOf(context, { 'suite.jsonl': task({ answer: 'x' }) }, [
      ...LOOPING,
      ...on(server),
      '--max-tokens',
      300,
    ])
    expect([run.code, run.value.stopped, run.score]).toEqual([1, 'the token budget is spent', null])
    expect(server.requests.length).toBeLessThanOrEqual(4)
  })
})

describe('errors are shown apart', () => {
  const SUITE = task({ absent: ['x'] })

  test.for([
    ['HTTP 429', { status: 429 }],
    ['did not finish its reply (overloaded)', { chunks: [{ choices: [], error: { message: 'overloaded' } }] }],
  ])('a command that exits with 0 after "%s"', async ([message, reply], context) => {
    const run = await evalOf(context, { 'suite.jsonl': SUITE }, [...LOOPING, ...on(await agentServer(() => reply))])
    expect([run.code, run.score, run.error]).toEqual([3, null, expect.stringContaining(message)])
  })

  test("an overflow is the agent's own doing, and is graded", async (context) => {
    const server = await agentServer(() => ({ status: 400, body: { error: { message: 'prompt is too long' } } }))
    const run = await evalOf(context, { 'suite.jsonl': SUITE }, [...LOOPING, ...on(server)])
    expect([run.passed, await run.show()]).toEqual([1, expect.stringContaining('-- context-limit')])
  })

  test('after a refused key no other trial starts', async (context) => {
    const server = await agentServer(() => ({ status: 401 }))
    const flags = [...LOOPING, ...on(server), '--repeats', 5, '--concurrency', 1]
    const run = await evalOf(context, { 'suite.jsonl': SUITE }, flags)
    expect([run.errors, server.requests.length]).toEqual([5, 1])
  })

  test('a command that fails', async (context) => {
    const run = await evalOf(context, { 'suite.jsonl': SUITE, 'agent.sh': script('no-such-tool') })
    expect([run.code, run.error]).toEqual([
      3,
      expect.stringMatching(/exited with 127 .*no-such-tool: command not found/),
    ])
  })

  test.for([
    ['claude', { type: 'result', subtype: 'success', is_error: true, result: 'Broke' }, 'reported an error: Broke'],
    ['claude', { type: 'result', subtype: 'success', result: '' }, 'ended without asking its model'],
    ['codex', { type: 'turn.failed', error: { message: 'Broke' } }, 'reported an error: Broke'],
    ['codex', { type: 'turn.started' }, 'exited with 0 and no result'],
    [
      'pi',
      { type: 'message_end', message: { role: 'assistant', stopReason: 'error', errorMessage: 'Broke' } },
      'Broke',
    ],
  ])('a stand-in for %s that exits with 0 after %j', async ([name, line, message], context) => {
    const user = agentProject(context, { 'suite.jsonl': SUITE })
    writeFileSync(join(user.folder, name), script(`echo 1.0; echo '${JSON.stringify(line)}'`), { mode: 0o755 })
    const { code, value } = await user.json(
      'eval',
      'suite.jsonl',
      '--agent',
      `./${name}`,
      on(await agentServer(() => '')),
    )
    expect([code, value.results[0].tasks[0].error]).toEqual([3, expect.stringContaining(message)])
  })
})

test('what cannot work is refused before any trial', async (context) => {
  const user = agentProject(context, { 'quiz.jsonl': SMALL_QUIZ, 'pupil.sh': PUPIL, plain: 'text' })
  writeFileSync(join(user.folder, 'claude'), script('echo 1.0'), { mode: 0o755 })
  const pupil = ['--agent', './pupil.sh']
  const cases = [
    [['eval', '--agent', 'no-such-agent'], 'there is no program "no-such-agent"'],
    [['eval', '--agent', './plain'], 'chmod +x'],
    [['eval', '--agent', "bash -c 'x {prompt}'"], 'an argument of its own'],
    [['eval', '--agent', './claude'], 'Choose the model of claude'],
    [['eval', '--agent', './claude', '--model', 'local/a/b'], 'no other agent can reach it'],
    [['eval', ...pupil, '--executor', 'harbor'], 'does not go with --executor harbor'],
    [['eval', ...pupil, '--sandbox', 'virtual'], 'needs bubblewrap'],
    [['eval', ...pupil, '--agent-env', 'UNSET'], 'UNSET, which is not set'],
    [['eval', '--agent-network'], 'no effect without --agent'],
    [['evolve', ...pupil], '--proposer-model'],
    [['evolve', ...pupil, '--method', 'examples'], 'only rules and skills can change'],
  ]
  for (const [flags, message] of cases) {
    const { code, stderr } = await user.pawl(flags, 'quiz.jsonl')
    expect([code, stderr]).toEqual([2, expect.stringContaining(message)])
  }
  expect(existsSync(join(user.home, 'trials'))).toBe(false)
})
