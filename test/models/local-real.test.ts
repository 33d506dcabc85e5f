import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { needs } from '../support/machine.js'
import { ask, startLocal } from '../support/tiny-llama.js'

const cache = fileURLToPath(new URL('../../node_modules/.cache/pawl-models', import.meta.url))

test('SmolLM2-135M answers sensibly, and alike after a reused prefix', { timeout: 600_000 }, async (context) => {
  const { open } = await startLocal(context, { cache, env: process.env })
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
