import { existsSync } from 'node:fs'
import { type FileHandle, open } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { z } from 'zod'
import { messageOf } from '../../../kernel/errors.js'
import { readJson, Unconvertible } from './folder.js'
import { weightsIn } from './gguf.js'
import { fromHalf } from './quantise.js'

export const INDEX = 'model.safetensors.index.json'
const MAX_HEADER_BYTES = 100_000_000
const WIDTHS: Record<string, number> = { BF16: 2, F16: 2, F32: 4 }
const HALVES = Float32Array.from({ length: 2 ** 16 }, (_, bits) => fromHalf(bits))

const Header = z.record(
  z.string(),
  z.object({ dtype: z.string(), shape: z.array(z.int()), data_offsets: z.tuple([z.int().min(0), z.int()]) }),
)

export interface StoredTensor {
  path: string
  dtype: string
  shape: number[]
  offset: number
  bytes: number
}

/** The names of the files that hold the weights, which need not be there yet. */
export async function shardsOf(folder: string): Promise<string[]> {
  if (!existsSync(join(folder, INDEX))) return ['model.safetensors']
  const index = await readJson(folder, INDEX, z.object({ weight_map: z.record(z.string(), z.string()) }))
  return [...new Set(Object.values(index.weight_map).map((shard) => basename(shard)))]
}

export async function listTensors(folder: string): Promise<Map<string, StoredTensor>> {
  const shards = (await shardsOf(folder)).map((shard) =>
    tensorsIn(join(folder, shard)).catch((error: unknown) => {
      throw new Unconvertible(`its ${shard} cannot be read (${messageOf(error)})`)
    }),
  )
  return new Map((await Promise.all(shards)).flat())
}

async function tensorsIn(path: string): Promise<[string, StoredTensor][]> {
  const file = await open(path)
  try {
    const { size } = await file.stat()
    const length = Number(new DataView(await readBytes(file, 0, 8)).getBigUint64(0, true))
    if (length > Math.min(size, MAX_HEADER_BYTES)) throw new Error('it is no safetensors file')
    const { __metadata__, ...header } = JSON.parse(Buffer.from(await readBytes(file, 8, length)).toString())
    return Object.entries(Header.parse(header)).map(([name, { dtype, shape, data_offsets }]) => {
      const width = WIDTHS[dtype]
      if (!width) throw new Error(`${name} is ${dtype}, not ${Object.keys(WIDTHS).join(', ')}`)
      const tensor = { path, dtype, shape, offset: 8 + length + data_offsets[0], bytes: weightsIn(shape) * width }
      if (tensor.offset + tensor.bytes > size) throw new Error('it is cut short')
      return [name, tensor]
    })
  } finally {
    await file.close()
  }
}

/** Yields a tensor's weights, `count` at a time. */
export async function* readWeights(tensor: StoredTensor, count: number): AsyncGenerator<Float32Array> {
  const step = count * (WIDTHS[tensor.dtype] as number)
  const file = await open(tensor.path)
  try {
    for (let done = 0; done < tensor.bytes; done += step) {
      yield widen(await readBytes(file, tensor.offset + done, Math.min(step, tensor.bytes - done)), tensor.dtype)
    }
  } finally {
    await file.close()
  }
}

async function readBytes(file: FileHandle, position: number, length: number): Promise<ArrayBuffer> {
  const bytes = new Uint8Array(length)
  const { bytesRead } = await file.read(bytes, 0, length, position)
  if (bytesRead < length) throw new Error('it is cut short')
  return bytes.buffer
}

function widen(bytes: ArrayBuffer, dtype: string): Float32Array {
  if (dtype === 'F32') return new Float32Array(bytes)
  const narrow = new Uint16Array(bytes)
  const wide = new Float32Array(narrow.length)
  const bits = new Uint32Array(wide.buffer)
  if (dtype === 'BF16') for (let i = 0; i < narrow.length; i++) bits[i] = (narrow[i] as number) << 16
  else for (let i = 0; i < narrow.length; i++) wide[i] = HALVES[narrow[i] as number] as number
  return wide
}
