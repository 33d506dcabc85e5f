import { readdirSync, writeFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { interleaveRows } from '../../src/models/local/convert/llama.js'
import { ENCODINGS, fromHalf, toHalf } from '../../src/models/local/convert/quantise.js'
import { scratch } from '../support/machine.js'
import { ask, CHATML, startLocal, tinyLlama } from '../support/tiny-llama.js'

const filesIn = (cache) => readdirSync(cache, { recursive: true }).filter((file) => file.includes('.'))

test('every finite float16 survives a round trip', () => {
  const finite = Array.from({ length: 2 ** 16 }, (_, bits) => bits).filter((bits) => Number.isFinite(fromHalf(bits)))
  expect(finite.filter((bits) => toHalf(fromHalf(bits)) !== bits)).toEqual([])
  expect([0x3c00, 0xc100, 0x7bff].map(fromHalf)).toEqual([1, -2.5, 65504])
})

test('quantised weights stay within a step of the originals', () => {
  const block = fc.array(fc.integer({ min: -4000, max: 4000 }), { minLength: 32, maxLength: 32 })
  const property = fc.property(block, (integers) => {
    const weights = Float32Array.from(integers, (n) => n / 64)
    const largest = Math.max(...weights.map(Math.abs))
    const [q4, q8] = [ENCODINGS.Q4_0.encode(weights), ENCODINGS.Q8_0.encode(weights)]
    for (const [i, weight] of weights.entries()) {
      const nibble = (q4[2 + (i % 16)] >> (i < 16 ? 0 : 4)) & 15
      expect(Math.abs((nibble - 8) * fromHalf(q4.readUInt16LE()) - weight)).toBeLessThanOrEqual(largest / 7.9)
      expect(Math.abs(q8.readInt8(2 + i) * fromHalf(q8.readUInt16LE()) - weight)).toBeLessThanOrEqual(largest / 200)
    }
  })
  fc.assert(property, { seed: 1 })
})

test('the halves of each head are interleaved', () => {
  expect([...interleaveRows(Float32Array.of(0, 1, 2, 3, 4, 5, 6, 7), 1, 4)]).toEqual([0, 2, 1, 3, 4, 6, 5, 7])
})

test('the same weights have one origin, however they are stored', async (context) => {
  const { open } = await startLocal(context)
  const originOf = async (files) => (await open(scratch(files))).origin
  const origin = await originOf(tinyLlama({ config: { rope_theta: 500 } }))
  const newer = tinyLlama({
    dtype: 'F16',
    config: { rope_parameters: { rope_type: 'default', rope_theta: 500 } },
    template: null,
  })
  expect(await originOf({ ...newer, 'chat_template.jinja': CHATML })).toBe(origin)
  expect(await originOf(tinyLlama({ dtype: 'F32', sharded: true, config: { rope_theta: 500 } }))).toBe(origin)
  expect(await originOf(tinyLlama())).not.toBe(origin)
})

test('a folder is converted once, and again when it changes', async (context) => {
  const { open } = await startLocal(context)
  const folder = scratch(tinyLlama())
  const progress = []
  const { origin } = await open(folder, { onProgress: (step) => progress.push(step) })
  expect(progress.at(-1)).toEqual({ label: 'Converting to Q8_0', done: progress[0].total, total: progress[0].total })
  for (const name of [folder.slice(1), relative('.', folder), `${folder}:q8_0`]) {
    expect((await open(name, { onProgress: () => expect.unreachable() })).origin).toBe(origin)
  }
  writeFileSync(join(folder, 'model.safetensors'), tinyLlama({ seed: 2 })['model.safetensors'])
  expect((await open(folder)).origin).not.toBe(origin)
})

test('a Q4_0 conversion runs, and has the same origin when named as a file', async (context) => {
  const { open, cache } = await startLocal(context)
  const model = await open(`${scratch(tinyLlama({ says: ['Yes.'] }))}:Q4_0`)
  expect((await ask(model, 'Well?')).content).toBe('Yes.')
  const file = filesIn(cache).find((name) => name.endsWith('Q4_0.gguf'))
  expect((await open(join(cache, file))).origin).toBe(model.origin)
})

test('an interrupted conversion leaves nothing behind', async (context) => {
  const { open, cache } = await startLocal(context)
  const stop = new AbortController()
  const onProgress = ({ done }) => done > 0 && stop.abort('stopped')
  await expect(open(scratch(tinyLlama()), { signal: stop.signal, onProgress })).rejects.toBe('stopped')
  expect(filesIn(cache)).toEqual([])
})

test.for([
  ['cut short', { 'model.safetensors': tinyLlama()['model.safetensors'].subarray(0, 9000) }],
  ['no safetensors file', { 'model.safetensors': 'version https://git-lfs' }],
  ['no tensor model.layers.1', tinyLlama({ config: { num_hidden_layers: 2 } })],
  ['config.json cannot be read', { 'config.json': '{' }],
  ['no chat template', tinyLlama({ template: null })],
])('a damaged folder is refused: %s', async ([reason, damage], context) => {
  const { open, cache } = await startLocal(context)
  const refusal = { code: 'input', message: expect.stringContaining(reason) }
  await expect(open(scratch({ ...tinyLlama(), ...damage }))).rejects.toMatchObject(refusal)
  expect(filesIn(cache)).toEqual([])
})

test('a name that is no model is refused', async (context) => {
  const { open } = await startLocal(context)
  const folder = scratch({ ...tinyLlama(), 'notes.gguf': 'Not a model.' })
  await expect(open('./absent/model')).rejects.toThrow('neither a file or folder')
  await expect(open(join(folder, 'notes.gguf'))).rejects.toThrow('whole GGUF file')
  await expect(open(`${folder}:Q5_K_M`)).rejects.toThrow('Q4_0 or Q8_0')
})
