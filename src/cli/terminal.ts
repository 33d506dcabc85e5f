import { styleText } from 'node:util'

/** Control characters in a model's or a task's text must not reach the terminal as commands. */
function inert(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/[^\P{Cc}\n\t]/gu, '\ufffd')
}

const CLEAR_LINE = '\r\x1b[K'

export const isLive: boolean = process.stderr.isTTY === true && process.env.TERM !== 'dumb'

let statusLine = ''
let midLine = false

function beforeLine(): void {
  if (statusLine) process.stderr.write(CLEAR_LINE)
  if (midLine) process.stderr.write('\n')
  midLine = false
}

/** A result, on stdout. */
export function print(text: string): void {
  status('')
  process.stdout.write(`${process.stdout.isTTY ? inert(text) : text}\n`)
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2))
}

/** A line of progress, on stderr. */
export function note(text: string, style?: 'dim' | 'red' | 'green' | 'yellow' | 'cyan'): void {
  beforeLine()
  const styled = style && isLive && !process.env.NO_COLOR ? styleText(style, inert(text)) : inert(text)
  process.stderr.write(`${styled}\n${statusLine}`)
}

/** Part of a line, on stderr, as it arrives. */
export function stream(text: string, dim = false): void {
  if (statusLine) status('')
  process.stderr.write(dim ? `\x1b[2m${inert(text)}\x1b[22m` : inert(text))
  if (text) midLine = !text.endsWith('\n')
}

/** A last line that the next one overwrites. Only a terminal shows it. */
export function status(text: string): void {
  beforeLine()
  statusLine = isLive ? inert(text).slice(0, (process.stderr.columns || 80) - 1) : ''
  process.stderr.write(statusLine)
}

export function bar(fraction: number, width = 20): string {
  const filled = Math.round(Math.min(1, fraction) * width)
  return `[${'#'.repeat(filled)}${'-'.repeat(width - filled)}]`
}
