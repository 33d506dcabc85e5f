import { ENCODINGS, type Encoding } from './quantise.js'

const VERSION = 3
const ALIGNMENT = 32

/** A metadata value, encoded with its type. */
export type Value = Buffer

export interface TensorInfo {
  name: string
  /** Outermost first, as in PyTorch. */
  shape: number[]
  encoding: Encoding
}

const u32 = (value: number): Buffer => Buffer.from(Uint32Array.of(value).buffer)
const u64 = (value: number): Buffer => Buffer.from(BigUint64Array.of(BigInt(value)).buffer)
const text = (value: string): Buffer => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)])
const array = (type: number, items: Buffer[]): Value => Buffer.concat([u32(9), u32(type), u64(items.length), ...items])

export const value = {
  count: (count: number): Value => Buffer.concat([u32(4), u32(count)]),
  float: (float: number): Value => Buffer.concat([u32(6), Buffer.from(Float32Array.of(float).buffer)]),
  flag: (flag: boolean): Value => Buffer.concat([u32(7), Buffer.of(Number(flag))]),
  string: (string: string): Value => Buffer.concat([u32(8), text(string)]),
  integers: (integers: number[]): Value => array(5, integers.map(u32)),
  strings: (strings: string[]): Value => array(8, strings.map(text)),
}

export function weightsIn(shape: number[]): number {
  return shape.reduce((product, size) => product * size, 1)
}

export function bytesIn({ shape, encoding }: TensorInfo): number {
  return weightsIn(shape) * ENCODINGS[encoding].bytesPerWeight
}

/** The zeros that follow the header and each tensor. */
export function paddingAfter(length: number): Buffer {
  return Buffer.alloc((ALIGNMENT - (length % ALIGNMENT)) % ALIGNMENT)
}

/** All of a GGUF file that comes before the data of its tensors. */
export function ggufHeader(metadata: Record<string, Value>, tensors: TensorInfo[]): Buffer {
  const entries = Object.entries(metadata)
  const parts = [Buffer.from('GGUF'), u32(VERSION), u64(tensors.length), u64(entries.length)]
  for (const [key, encoded] of entries) parts.push(text(key), encoded)
  let offset = 0
  for (const tensor of tensors) {
    parts.push(text(tensor.name), u32(tensor.shape.length), ...tensor.shape.toReversed().map(u64))
    parts.push(u32(ENCODINGS[tensor.encoding].ggmlType), u64(offset))
    offset += bytesIn(tensor) + paddingAfter(bytesIn(tensor)).length
  }
  const header = Buffer.concat(parts)
  return Buffer.concat([header, paddingAfter(header.length)])
}
