import { execFile, spawnSync } from 'node:child_process'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { engineProblem } from '../../src/models/local/provider.js'
import { on, project } from '../support/cli.js'
import { needs, scratch } from '../support/machine.js'
import { modelServer } from '../support/model-server.js'
import { tinyLlama } from '../support/tiny-llama.js'
import { copyingTrials } from '../support/training.js'

const TRAINER = spawnSync('sh', ['-c', 'command -v pawl-lora'], { encoding: 'utf8' }).stdout.trim()
const LOADER = fileURLToPath(new URL('../../python/tests/load_in_trl.py', import.meta.url))
const WITH_TOOLS = `{% for tool in tools or [] %}{{ tool | tojson }}{% endfor %}
{%- for m in messages %}{{ '<|im_start|>' + m.role + '\n' + m.content }}
{%- for call in m.tool_calls or [] %}{{ call.function | tojson }}{% endfor %}{{ '<|im_end|>\n' }}{% endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}`

const run = (program, args, cwd) =>
  promisify(execFile)(program, args.map(String), {
    cwd,
    env: { ...process.env, OMP_NUM_THREADS: '1', PYTHONDONTWRITEBYTECODE: '' },
  })

/** With the fields that Python's libraries insist on. */
function trainableLlama() {
  const files = tinyLlama({ template: WITH_TOOLS, config: { model_type: 'llama', eos_token_id: 258 } })
  const tokenizer = JSON.parse(files['tokenizer.json'])
  const bytes = { type: 'ByteLevel', add_prefix_space: false, trim_offsets: false }
  const plain = { single_word: false, lstrip: false, rstrip: false, normalized: false }
  const added = tokenizer.added_tokens.map((token) => ({ ...token, ...plain }))
  const settings = { ...JSON.parse(files['tokenizer_config.json']), tokenizer_class: 'PreTrainedTokenizerFast' }
  return scratch({
    ...files,
    'tokenizer.json': JSON.stringify({ ...tokenizer, pre_tokenizer: bytes, decoder: bytes, added_tokens: added }),
    'tokenizer_config.json': JSON.stringify(settings),
  })
}

test("the exports load in TRL's SFT, DPO and KTO trainers, with their calls whole", async (context) => {
  needs(context, 'pawl-lora (pip install ./python/trainer)', TRAINER)
  const { user } = await copyingTrials()
  await Promise.all(
    ['sft', 'dpo', 'rl'].map((kind) => user.pawl('export', kind, 'copy.jsonl', '--out', `${kind}.jsonl`)),
  )
  const { stdout } = await run(join(dirname(TRAINER), 'python'), [LOADER, trainableLlama(), user.folder])
  const fed = JSON.parse(stdout)
  expect(Object.keys(fed)).toEqual(['sft', 'dpo', 'rl'])
  for (const { loss, text } of Object.values(fed)) {
    expect(loss).toBeGreaterThan(0)
    expect(text).toContain('{"name": "write", "arguments": {"path": "b.txt", "content": "b"}}')
    expect(text).not.toContain('null')
  }
}, 300_000)

test('the shipped trainer teaches a model from exported trials, and Pawl serves the result', async (context) => {
  needs(context, 'pawl-lora (pip install ./python/trainer)', TRAINER)
  needs(context, 'node-llama-cpp', !(await engineProblem()))
  const user = project({
    'ping.csv': 'prompt,answer,split\nping,pong,held-in\n',
    'short/harness.yaml': 'loop: one-step\nmodel: {maxOutputTokens: 4}',
  })
  const evaluate = async (...flags) =>
    (await user.json('eval', 'ping.csv', '--harness', 'short', ...flags)).value.results
  await evaluate(on(await modelServer(() => 'pong')))
  await user.pawl('export', 'sft', 'ping.csv', '--out', 'sft.jsonl')
  const base = `local/${trainableLlama()}:Q8_0`
  const settings = ['--epochs', 60, '--learning-rate', 0.02]
  const { stdout } = await run(TRAINER, ['--data', '.', '--base', base, '--out', 'tuned', ...settings], user.folder)
  expect(stdout).toBe(`local/${user.folder}/tuned:Q8_0\n`)
  expect((await evaluate('--model', base, '--model', stdout.trim())).map(({ passed }) => passed)).toEqual([0, 1])
}, 300_000)
