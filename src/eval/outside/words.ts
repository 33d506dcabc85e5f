import { PawlError } from '../../kernel/errors.js'

/** White space, a part in single quotes, one in double quotes, an escaped character, or any other. */
const PIECE = /(\s+|\\\r?\n)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|(.)/gs
const SHELL_SYNTAX = /[|&;<>()$`]/

function needsShell(character: string): PawlError {
  const remedy = "Put it in single quotes, or write bash -c 'SCRIPT'"
  return new PawlError('input', `No shell reads the command of --agent, so its ${character} would not work. ${remedy}.`)
}

/** Splits a command line as a shell would, and refuses what a shell would go on to expand. */
export function splitWords(line: string): string[] {
  const words: string[] = []
  let between = true
  for (const [, space, single, double, escaped, plain = ''] of line.matchAll(PIECE)) {
    if (/['"\\]/.test(plain)) throw new PawlError('input', `The command of --agent has an unmatched ${plain}.`)
    const [syntax] = SHELL_SYNTAX.exec(plain) ?? /[$`]/.exec(double?.replace(/\\./gs, '') ?? '') ?? []
    if (syntax) throw needsShell(syntax)
    const text = single ?? double?.replace(/\\(["\\$`])/g, '$1') ?? escaped ?? plain
    if (!space) words.push(between ? text : words.pop() + text)
    between = Boolean(space)
  }
  return words
}
