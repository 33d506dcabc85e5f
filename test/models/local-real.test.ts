import { expect, test } from 'vitest'
import { MODEL_CACHE, needs } from '../support/machine.js'
import { ask, startLocal } from '../support/tiny-llama.js'

test('SmolLM2-135M answers sensibly, and alike after a reused prefix', { timeout: 600_000 }, async (context) => {
  const { open } = await startLocal(context, { cache: MODEL_CACHE, env: process.env })
  const model = await open('HuggingFaceTB/SmolLM2-135M-Instruct').catch((error) => {
    needs(context, 'Hugging Face', !/^Cannot reach| answered \d+ for /.test(error.message))
    throw error
  })
  const system = 'You answer questions about geography. Reply with one short sentence, and add nothing else.'
  const cold = await ask(model, 'What is the capital of France?', { system })
  const other = await ask(model, 'What is the capital of Japan?', { system })
  const warm = await ask(model, 'What is the capital of France?', { system })
  expect(cold).toMatchObject({ content: expect.stringContaining('Paris'), finish: 'stop', usage: { cached: 0 } })
  expect(other.content).toContain('Tokyo')
  expect(warm.usage.cached).toBeGreaterThanOrEqual(16)
  expect(warm.content).toBe(cold.content)
})
