import { createHash, randomUUID } from 'node:crypto'
import { createWriteStream } from 'node:fs'
import { rename, rm } from 'node:fs/promises'
import { pipeline } from 'node:stream/promises'
import type { OpenOptions } from '../../model.js'
import { Unconvertible } from './folder.js'
import { bytesIn, ggufHeader, paddingAfter, type TensorInfo, weightsIn } from './gguf.js'
import { describeLlama, interleaveRows, type LlamaTensor } from './llama.js'
import { BLOCK, ENCODINGS, type Encoding } from './quantise.js'
import { INDEX, listTensors, readWeights } from './safetensors.js'
import { tokenizerMetadata } from './tokenizer.js'

/** All that a conversion reads apart from the weights. */
export const DESCRIPTION_FILES = [
  'config.json',
  'tokenizer.json',
  'tokenizer_config.json',
  'chat_template.jinja',
  INDEX,
]

/** Models with fewer parameters lose too much at four bits. */
const SMALL = 200_000_000

export interface Plan {
  folder: string
  quantisation: 'Q4_0' | 'Q8_0'
  headSize: number
  header: Buffer
  tensors: (LlamaTensor & TensorInfo)[]
}

/** Reads no weights, so that a model can be refused before they are downloaded. */
export async function planConversion(folder: string, wanted: string | undefined): Promise<Plan> {
  const llama = await describeLlama(folder)
  const parameters = llama.tensors.reduce((sum, { shape }) => sum + weightsIn(shape), 0)
  const quantisation = wanted ?? (parameters < SMALL ? 'Q8_0' : 'Q4_0')
  if (quantisation !== 'Q4_0' && quantisation !== 'Q8_0') {
    throw new Unconvertible(`safetensors become Q4_0 or Q8_0, not ${quantisation}`)
  }
  const tensors = llama.tensors.map((tensor) => ({ ...tensor, encoding: encodingOf(tensor, quantisation) }))
  const metadata = { ...llama.metadata, ...(await tokenizerMetadata(folder, llama.vocabularySize)) }
  return { folder, quantisation, headSize: llama.headSize, header: ggufHeader(metadata, tensors), tensors }
}

function encodingOf({ name, shape: [, width] }: LlamaTensor, quantisation: Encoding): Encoding {
  if (width === undefined || width % BLOCK !== 0) return 'F32'
  return name.startsWith('blk.') ? quantisation : 'Q8_0'
}

/** Writes the GGUF file whole or not at all, and returns its SHA-256. */
export async function convert(plan: Plan, target: string, options: OpenOptions): Promise<string> {
  const total = plan.tensors.reduce((sum, tensor) => sum + bytesIn(tensor) + paddingAfter(bytesIn(tensor)).length, 0)
  const hash = createHash('sha256')
  async function* counted(): AsyncGenerator<Buffer> {
    let done = -plan.header.length
    for await (const bytes of contents(plan)) {
      hash.update(bytes)
      done += bytes.length
      options.onProgress?.({ label: `Converting to ${plan.quantisation}`, done, total })
      yield bytes
    }
  }
  const draft = `${target}.${randomUUID()}.draft`
  try {
    await pipeline(counted, createWriteStream(draft, { flush: true }), { signal: options.signal })
    await rename(draft, target)
    return hash.digest('hex')
  } finally {
    await rm(draft, { force: true })
  }
}

async function* contents({ folder, header, tensors, headSize }: Plan): AsyncGenerator<Buffer> {
  const stored = await listTensors(folder)
  yield header
  for (const tensor of tensors) {
    const source = stored.get(tensor.source)
    if (source?.shape.join() !== tensor.shape.join()) {
      throw new Unconvertible(`it has no tensor ${tensor.source} of ${tensor.shape.join(' by ')}, as config.json says`)
    }
    const width = tensor.shape.at(-1) as number
    // A few heads at a time keep memory small and the event loop turning.
    for await (const weights of readWeights(source, 4 * headSize * width)) {
      yield ENCODINGS[tensor.encoding].encode(tensor.rotary ? interleaveRows(weights, width, headSize) : weights)
    }
    yield paddingAfter(bytesIn(tensor))
  }
}
