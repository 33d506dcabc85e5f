import { expect, test } from 'vitest'
import { project } from '../support/cli.js'
import { hasBubblewrap, needs } from '../support/machine.js'

test.for(['virtual', 'bubblewrap'])('file-ops is sound under %s', async (sandbox, context) => {
  needs(context, 'bubblewrap', sandbox === 'virtual' || hasBubblewrap)
  expect(await project().json('suite', 'check', 'file-ops', '--sandbox', sandbox)).toMatchObject({
    code: 0,
    value: { tasks: 156, findings: [], unproven: [] },
  })
})

const FAULTY = `sandbox: virtual
tasks:
  - {id: sound, split: held-in, group: g, prompt: Make a., expect: {files: {a: "x\\n"}}, solution: echo x > a}
  - {id: twin, split: test, prompt: "make  A", expect: {files: {a: "x\\n"}}, solution: echo x > a}
  - {id: cousin, split: held-out, group: g, prompt: c, answer: c}
  - {id: wrong, prompt: w, expect: {files: {a: "x\\n"}}, solution: echo y > a}
  - {id: free, prompt: f, expect: {absent: [a]}}
  - {id: no-runner, prompt: n, expect: {command: some-test-runner}, solution: touch a}
`

test('each kind of faulty task is flagged', async () => {
  const { code, value } = await project({ 'suite.yaml': FAULTY }).json('suite', 'check', 'suite.yaml')
  expect(code).toBe(1)
  expect(Object.fromEntries(value.findings.map(({ task, problem }) => [task, problem]))).toEqual({
    twin: 'duplicate',
    cousin: 'group-split',
    wrong: 'solution-fails',
    free: 'passes-untouched',
    'no-runner': 'unrunnable',
  })
})
