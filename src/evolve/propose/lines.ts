// A model names a line by its number, since a small one cannot quote text exactly.

import { z } from 'zod'
import type { Splice } from '../edit/edit.js'

const ADD = 'new'
const MOST_LINES = 200

export function linesOf(text: string): string[] {
  return text
    .split('\n')
    .filter((line) => line.trim())
    .slice(0, MOST_LINES)
}

export function numbered(lines: string[]): string {
  return lines.map((line, index) => `${index + 1}: ${line}`).join('\n') || '(no lines yet)'
}

export function lineField(lines: string[]): z.ZodType<string> {
  const names = z.enum([ADD, ...lines.map((_, index) => String(index + 1))])
  return z.preprocess(String, names)
}

/** Adds `text` to a file, puts it in place of a line or, if it is empty, removes that line. */
export function spliceAt(path: string, whole: string, line: string, text: string): Splice {
  if (line === ADD) return { path, from: '', to: text }
  const all = whole.split(/(?<=\n)/)
  const index = [...all.keys()].filter((at) => all[at]?.trim())[Number(line) - 1] as number
  // Lines before it are taken in until the first match in the file is this one.
  let first = index
  const from = (): string => all.slice(first, index + 1).join('')
  while (whole.indexOf(from()) < all.slice(0, first).join('').length) first--
  return { path, from: from(), to: `${all.slice(first, index).join('')}${text && `${text}\n`}` }
}
