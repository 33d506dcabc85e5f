// The real Claude Code, Codex and pi, against a scripted server. They prove mechanics, and never a gain.
import { lstatSync, mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { on } from '../support/cli.js'
import { HELPFUL, staff } from '../support/helpers.js'
import { modelServer } from '../support/model-server.js'
import {
  agentProject,
  agentServer,
  DUMMY_KEY,
  jsonl,
  PUPIL,
  QUICK_GATE,
  realAgents,
  SMALL_QUIZ,
} from '../support/outside.js'

const MODELS = { claude: 'anthropic/scripted', codex: 'openai/scripted', pi: 'openai-compatible/scripted' }
const VERSIONS = { claude: '2.1.358', codex: '0.177.3', pi: '1.10.0' }
const AGENTS = Object.keys(MODELS)

const using = (agent, server) => ['--agent', agent, '--model', MODELS[agent], '--base-url', server.url]
const PROMPT = `/workspace needs "a.txt"; $(touch injected) \`touch injected\` --help`
const TASK = { id: 'greet', split: 'held-in', prompt: PROMPT }
const SUITE = jsonl({ ...TASK, expect: { files: { 'a.txt': 'hi\n' }, absent: ['injected'], answer: 'DONE' } })

test('each agent completes an eval, and its requests hold the rule that a campaign evolved, and the skill', async (context) => {
  const user = agentProject(
    context,
    {
      'AGENTS.md': '# Notes\n',
      '.agents/skills/greeting/SKILL.md':
        '---\nname: greeting\ndescription: How to greet\n---\nGreet with two letters.\n',
      '.agents/skills/greeting/greet.sh': '#!/bin/sh\necho hi\n',
      'pupil.sh': PUPIL,
      'quiz.jsonl': SMALL_QUIZ,
      'suite.jsonl': SUITE,
    },
    realAgents(context),
  )
  mkdirSync(join(user.folder, '.claude'))
  symlinkSync('../.agents/skills', join(user.folder, '.claude/skills'))
  symlinkSync('AGENTS.md', join(user.folder, 'CLAUDE.md'))
  const campaign = ['evolve', 'quiz.jsonl', '--agent', './pupil.sh', '--method', 'rules', '--out', '.']
  expect((await user.pawl(campaign, QUICK_GATE, on(await modelServer(staff())))).code).toBe(0)
  expect(user.read('CLAUDE.md')).toBe(`# Notes\n- ${HELPFUL}\n`)
  expect(lstatSync(join(user.folder, 'CLAUDE.md')).isSymbolicLink()).toBe(true)

  for (const agent of AGENTS) {
    const skill = `~/${agent === 'claude' ? '.claude' : '.agents'}/skills/greeting`
    const load = { call: { name: 'Skill', arguments: { skill: 'greeting' } } }
    const steps = [
      agent === 'claude' ? load : { shell: `cat ${skill}/SKILL.md` },
      { shell: `${skill}/greet.sh > a.txt; env` },
    ]
    const server = await agentServer((request, n) => steps[n] ?? (request.includes(HELPFUL) ? 'DONE' : 'done'))
    const { code, value, stderr } = await user.json('eval', 'suite.jsonl', using(agent, server), '--price', '1,2,0.5')
    expect([code, value.results[0].passed], stderr).toEqual([0, 1])
    expect(value.agent).toMatchObject({ name: agent, version: VERSIONS[agent] })
    expect(value.results[0].usage).toEqual({ input: 360, cached: 60, output: 30, cost: expect.closeTo(390e-6, 9) })

    const [first, second, third] = server.requests.map((body) => JSON.stringify(body))
    for (const text of [HELPFUL, 'greeting', JSON.stringify(PROMPT).slice(1, -1)]) expect(first).toContain(text)
    expect(second).toContain('Greet with two letters.')
    expect(third).toContain('HOME=/pawl/home')
    expect(third).not.toContain(DUMMY_KEY)
    expect(JSON.stringify(server.headers[0])).toContain(DUMMY_KEY)

    const { events } = (await user.json('sessions', 'show', value.results[0].tasks[0].sessions[0])).value
    const messages = events.flatMap(({ surface }) => surface?.messages ?? [])
    expect(messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'assistant', 'tool', 'assistant'])
    expect(messages[3].toolCalls[0]).toMatchObject({ name: 'bash', arguments: { command: steps[1].shell } })
    expect(messages[4].content).toContain('HOME=/pawl/home')
  }
})

test.for(AGENTS)('a model error under %s is an error and no score, whatever the exit code', async (agent, context) => {
  const user = agentProject(context, { 'suite.jsonl': SUITE }, realAgents(context))
  const server = await agentServer((_request, n) => (n === 0 ? { shell: 'echo hi > a.txt' } : { status: 400 }))
  const { code, value } = await user.json('eval', 'suite.jsonl', using(agent, server))
  expect([code, value.results[0].score]).toEqual([3, null])
  expect(value.results[0].tasks[0].error).toContain('HTTP 400')
})

test.for(AGENTS)('%s is stopped at the step limit, graded, and mined', async (agent, context) => {
  const files = { 'suite.jsonl': SUITE, 'short/harness.yaml': 'limits: { steps: 3 }' }
  const user = agentProject(context, files, realAgents(context))
  const server = await agentServer(() => ({ shell: 'ls' }))
  const { value } = await user.json('mine', 'suite.jsonl', '--harness', 'short', '--no-labels', using(agent, server))
  expect(value.clusters[0].signature).toMatchObject({ cause: 'step-limit', behaviour: 'repeated a call' })
  expect(server.requests).toHaveLength(3)
})

test("without --price, the cost is the agent's own figure, unless it does not know the model", async (context) => {
  const user = agentProject(context, { 'suite.jsonl': SUITE }, realAgents(context))
  const server = await agentServer(() => 'done')
  for (const agent of ['claude', 'pi']) {
    const models = ['--model', 'anthropic/claude-haiku-4-5', '--model', 'anthropic/scripted', '--base-url', server.url]
    const { value } = await user.json('eval', 'suite.jsonl', '--agent', agent, models)
    expect(value.results.map(({ usage }) => usage.cost)).toEqual([expect.closeTo(152e-6, 9), null])
  }
})
