import { createHash } from 'node:crypto'

/** A copy with the keys of every object in order, so that equal values serialise alike. */
export function withSortedKeys<T>(value: T): T {
  if (Array.isArray(value)) return value.map(withSortedKeys) as T
  if (value === null || typeof value !== 'object') return value
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))
  return Object.fromEntries(entries.map(([key, inner]) => [key, withSortedKeys(inner)])) as T
}

/** SHA-256 of a JSON value, in hex. Stored data is named by it, so it must never change. */
export function hashOf(value: unknown): string {
  return createHash('sha256')
    .update(JSON.stringify(withSortedKeys(value)))
    .digest('hex')
}

/** A 31-bit number that depends only on the given values. */
export function seedOf(...values: unknown[]): number {
  return Number.parseInt(hashOf(values).slice(0, 8), 16) >>> 1
}
