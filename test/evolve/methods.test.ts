import { readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { call, on, project, promptOf } from '../support/cli.js'
import { filled, HELPFUL, roleOf, staff } from '../support/helpers.js'
import { modelServer } from '../support/model-server.js'
import { EVOLVE, QUIZ_FILES, quiz } from '../support/quiz.js'

const evolve = (method, ...more) => [...EVOLVE, '--method', method, ...more]
const IMPROVED = { improved: true, sealed: { before: { passed: 2 }, after: { passed: 8 } } }
const asked = (server, role) => server.requests.filter((body) => roleOf(body) === role)
const steps = (body) => body.messages.filter(({ role }) => role === 'assistant').length

/** Reads all that it was given, and then runs `command`. */
const coder = (command) => (body) =>
  [call('bash', { command: 'cat traces/*/* history/*/notes.md history/*/*/*' }), call('bash', { command })][
    steps(body)
  ] ?? 'Asks for capitals.\nTargets: held-in-1, held-out-1'

test('meta-harness: a coding agent reads raw traces and edits the harness', async () => {
  const server = await modelServer(staff({ 'meta-proposer': coder(`echo ${HELPFUL} >> harness/rules.md`) }))
  const { value } = await project(QUIZ_FILES).json(evolve('meta-harness', '--sandbox', 'virtual'), on(server))
  expect(value).toMatchObject({
    ...IMPROVED,
    candidates: [{ edit: { summary: 'Asks for capitals.', targets: ['held-in-1'] } }],
  })
  expect(asked(server, 'meta-proposer')[1].messages.at(-1).content).toContain('"prompt":"Say held-in-1-word"')
})

test("meta-harness: the proposer's code runs isolated, and is kept when it helps", async () => {
  const code = "export const onStart = ({ task }) => ({ say: typeof process + ' ' + task.toUpperCase() })"
  const command = `mkdir -p harness/plugins/isolated; echo "${code}" > harness/plugins/isolated/shout.ts`
  const agent = (body) => promptOf(body).replace(/^undefined SAY /, '')
  const server = await modelServer(staff({ 'meta-proposer': coder(command) }, agent))
  const { value } = await project(QUIZ_FILES).json(evolve('meta-harness', '--sandbox', 'virtual'), on(server))
  expect(value.sealed).toMatchObject({ before: { passed: 0 }, after: { passed: 8 } })
  expect(value.candidates[0].effect.fired.trials).toBe(value.candidates[0].effect.fired.of)
})

test.each([
  ['mkdir harness/plugins; echo "export default {}" > harness/plugins/free.ts', /plugins\/free.ts, which is locked/],
  ['echo "model: {temperature: 1}" >> harness/harness.yaml', /model.temperature, which is locked/],
  ['echo "extends: standard" >> harness/harness.yaml', /"extends" may not be added/],
  ['echo ": [" >> harness/harness.yaml', /harness.yaml/],
  ['mkdir -p harness/plugins/isolated; echo "}{" > harness/plugins/isolated/x.ts', /cannot load this plugin/],
  ['echo "Reply HELD-IN-1-WORD" > harness/rules.md', /copies .* from task held-in-1/],
  ['rm -r harness', /cannot be read/],
  ['true', /changes nothing/],
])('meta-harness: `%s` is a logged rejection', async (command, reason) => {
  const server = await modelServer(staff({ 'meta-proposer': coder(command) }))
  const args = evolve('meta-harness', '--sandbox', 'virtual', '--rounds', 1)
  const { code, value } = await project(QUIZ_FILES).json(args, on(server))
  expect([code, value.candidates]).toMatchObject([1, [{ outcome: 'invalid', reason: expect.stringMatching(reason) }]])
})

test('skillopt: merges patches into one skill, and is told what was refused', async () => {
  const reflector = (body) => filled(body, promptOf(body).includes('Breathe') ? HELPFUL : 'Breathe deeply.')
  const server = await modelServer(staff({ 'skill-reflector': reflector }))
  const { json, read } = project({ ...QUIZ_FILES, 'quiz.jsonl': quiz({ heldOut: 20 }) })
  const { value } = await json(evolve('skillopt'), on(server))
  expect(value).toMatchObject({ ...IMPROVED, candidates: [{ outcome: 'refused' }, { outcome: 'kept' }] })
  expect(read('out/skills/playbook/SKILL.md')).toMatch(new RegExp(`\n---\n${HELPFUL}\n$`))
})

test("rhi: rewrites the prompt from a judge's comparisons of its versions", async () => {
  const rewriter = (body) => filled(body, promptOf(body).includes('better on 0') ? HELPFUL : 'Say it well.')
  const server = await modelServer(staff({ 'prompt-rewriter': rewriter }))
  const { json, read } = project(QUIZ_FILES)
  expect((await json(evolve('rhi'), on(server))).value).toMatchObject(IMPROVED)
  expect(read('out/system.md')).toBe(`${HELPFUL}\n`)
  expect(promptOf(asked(server, 'prompt-rewriter')[1])).toMatch(/Version 1:\nSay the word.*Version 2:\nSay it well/s)
})

test('recombine: takes only the part of a donor that helps, and writes pairs for training', async () => {
  const server = await modelServer(staff())
  const { json, read } = project({ ...QUIZ_FILES, 'donor/rules.md': `- Be kind.\n- ${HELPFUL}\n` })
  const { value } = await json(evolve('recombine', '--donor', 'donor', '--edits', 2), on(server))
  expect(value).toMatchObject(IMPROVED)
  expect(read('out/rules.md')).toBe(`- ${HELPFUL}\n`)
  const pairs = readFileSync(join(dirname(value.report), 'pairs.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  for (const pair of pairs)
    expect(pair).toMatchObject({
      task: expect.stringMatching(/^held-in/),
      chosen: { score: 1 },
      rejected: { score: 0 },
    })
})

async function withPast(roles) {
  const server = await modelServer(staff(roles))
  const user = project(QUIZ_FILES)
  for (const n of [1, 2]) await user.pawl('run', `Say past-${n}`, '--harness', 'plain', on(server))
  return { ...user, server }
}

test('rho: learns from past sessions with no suite, judges in both orders, and is labelled as preference', async () => {
  const { pawl, server, read } = await withPast()
  const { code, stdout } = await pawl(
    'evolve',
    '--harness',
    'plain',
    '--method',
    'rho',
    '--rounds',
    1,
    '--out',
    'out',
    on(server),
  )
  expect(code).toBe(0)
  expect(stdout).toMatch(/preferred.*better on 2 and worse on 0.*chosen by model preference/s)
  expect(read('out/skills/always-answer-in-capitals/SKILL.md')).toContain(HELPFUL)
  const firsts = asked(server, 'pair-judge').map((body) => /Attempt A:\nIt said: (.*)/.exec(promptOf(body))[1])
  expect(firsts.sort()).toEqual(['PAST-1', 'PAST-2', 'past-1', 'past-2'])
})

test('rho: a judge that always picks the second place prefers nothing', async () => {
  const { json, server } = await withPast({ 'pair-judge': (body) => filled(body, 'Later.', { better: 'B' }) })
  const { value } = await json(evolve('rho', '--rounds', 1), on(server))
  expect(value).toMatchObject({ improved: false, basis: 'model preference', sealed: { before: { passed: 2 } } })
})

test('no held-out or sealed content reaches any miner, proposer or judge', async () => {
  const marked = (id) => ({ files: { [`${id}-name`]: `${id}-content` }, solution: `echo ${id}-solution` })
  const idle = (body) => filled(body, `Advice number ${promptOf(body).length}.`)
  const roles = {
    'rule-miner': (body) => `Be calm, ${promptOf(body).length} times.`,
    'edit-proposer': idle,
    'skill-reflector': idle,
    'prompt-rewriter': idle,
    'meta-proposer': coder('echo Hm. >> harness/rules.md'),
  }
  const server = await modelServer(staff(roles, (body) => promptOf(body) + body.messages[0].content.length))
  const methods = 'self-harness,rules,meta-harness,skillopt,rhi'
  const args = evolve(
    methods,
    '--selector',
    'each',
    '--rounds',
    2,
    '--edits',
    1,
    '--allow-answers',
    '--sandbox',
    'virtual',
  )
  await project({ ...QUIZ_FILES, 'quiz.jsonl': quiz({ heldIn: 5, heldOut: 5, test: 2 }, marked) }).json(
    args,
    '--gate',
    'strict',
    on(server),
  )
  const helpers = server.requests.filter(roleOf)
  expect(new Set(helpers.map(roleOf)).size).toBe(7)
  for (const body of helpers) expect(JSON.stringify(body)).not.toMatch(/held-out-\d|test-\d/i)
  expect(JSON.stringify(server.requests.slice(0, server.requests.findLastIndex(roleOf)))).toContain('held-out-1')
})

test.each([
  [['--method', 'rho,rules'], /goes with no other method/],
  [['--method', 'rho'], /No "pawl run" session/],
  [['--method', 'recombine'], /Name them with --donor/],
  [['--donor', 'same'], /--donor goes with --method recombine/],
  [['--lock', 'model'], /Choose from: system/],
  [['--lock', 'rules', '--method', 'rules'], /leaves rules nothing to edit/],
  [['--helper', 'judge'], /Give ROLE=HARNESS/],
])('evolve %j is refused with its cause', async (flags, message) => {
  const { code, stderr } = await project(QUIZ_FILES).pawl('evolve', 'quiz.jsonl', flags)
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)])
})
