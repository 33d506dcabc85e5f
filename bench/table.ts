// What the benches share: their two arguments, a median, and Markdown tables.
import { z } from 'zod'

export function countAndSeed(count: number, usage: string, seed = 1): [number, number] {
  const parsed = z
    .tuple([z.coerce.number().int().positive(), z.coerce.number().int()])
    .safeParse([process.argv[2] ?? count, process.argv[3] ?? seed])
  if (parsed.success) return parsed.data
  console.error(`Usage: ${usage}, both whole numbers`)
  process.exit(2)
}

export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN

export const printRow = (...cells: string[]): void => console.log(`| ${cells.join(' | ')} |`)

export function printHeader(...cells: string[]): void {
  printRow(...cells)
  printRow(...cells.map(() => '---'))
}
