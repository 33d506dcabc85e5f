/** Both quantisations store 32 weights as small integers with one scale. */
export const BLOCK = 32

export const ENCODINGS = {
  F32: { ggmlType: 0, bytesPerWeight: 4, encode: encodeF32 },
  Q4_0: { ggmlType: 2, bytesPerWeight: 18 / BLOCK, encode: encodeQ4 },
  Q8_0: { ggmlType: 8, bytesPerWeight: 34 / BLOCK, encode: encodeQ8 },
}

export type Encoding = keyof typeof ENCODINGS

export function fromHalf(bits: number): number {
  const exponent = (bits >> 10) & 31
  const fraction = bits & 1023
  const sign = bits & 0x8000 ? -1 : 1
  if (exponent === 31) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY
  return sign * (exponent ? (1024 + fraction) * 2 ** (exponent - 25) : fraction * 2 ** -24)
}

const single = new Float32Array(1)
const singleBits = new Uint32Array(single.buffer)

/** The bits of the nearest finite float16. */
export function toHalf(value: number): number {
  single[0] = value
  const sign = ((singleBits[0] as number) >>> 16) & 0x8000
  const size = (singleBits[0] as number) & 0x7fffffff
  if (Math.abs(value) < 2 ** -14) return sign | Math.round(Math.abs(value) * 2 ** 24)
  // Ties go to the even neighbour, and a carry runs on into the exponent.
  return sign | Math.min(0x7bff, (size - (112 << 23) + 0xfff + ((size >> 13) & 1)) >>> 13)
}

/** The weight of a block that is furthest from zero. */
function extremeOf(weights: Float32Array, start: number): number {
  let extreme = 0
  for (let i = start; i < start + BLOCK; i++) {
    if (Math.abs(weights[i] as number) > Math.abs(extreme)) extreme = weights[i] as number
  }
  return extreme
}

function encodeF32(weights: Float32Array): Buffer {
  return Buffer.from(weights.buffer, weights.byteOffset, weights.byteLength)
}

function encodeQ8(weights: Float32Array): Buffer {
  const bytes = Buffer.alloc((weights.length / BLOCK) * 34)
  for (let start = 0, at = 0; start < weights.length; start += BLOCK) {
    const scale = Math.abs(extremeOf(weights, start)) / 127
    const inverse = scale ? 1 / scale : 0
    at = bytes.writeUInt16LE(toHalf(scale), at)
    for (let i = start; i < start + BLOCK; i++) bytes[at++] = Math.round((weights[i] as number) * inverse)
  }
  return bytes
}

function encodeQ4(weights: Float32Array): Buffer {
  const bytes = Buffer.alloc((weights.length / BLOCK) * 18)
  for (let start = 0, at = 0; start < weights.length; start += BLOCK) {
    const scale = extremeOf(weights, start) / -8
    const inverse = scale ? 1 / scale : 0
    at = bytes.writeUInt16LE(toHalf(scale), at)
    for (let i = start; i < start + BLOCK / 2; i++) {
      const low = Math.min(15, ((weights[i] as number) * inverse + 8.5) | 0)
      const high = Math.min(15, ((weights[i + BLOCK / 2] as number) * inverse + 8.5) | 0)
      bytes[at++] = low | (high << 4)
    }
  }
  return bytes
}
