import { parse, type Statement } from 'acorn'
import { transform } from 'sucrase'

/** A module exports things. A program may await and return at its top, and its last expression is its result. */
export type CodeKind = 'module' | 'program'

/** The expressions on which a statement can end. */
function endingsOf(statement?: Statement | null): { start: number; end: number }[] {
  switch (statement?.type) {
    case 'ExpressionStatement':
      return [statement]
    case 'BlockStatement':
      return endingsOf(
        statement.body.findLast(({ type }) => type !== 'EmptyStatement' && type !== 'FunctionDeclaration'),
      )
    case 'IfStatement':
      return [statement.consequent, statement.alternate].flatMap(endingsOf)
    case 'TryStatement':
      return [statement.block, statement.handler?.body].flatMap(endingsOf)
    default:
      return []
  }
}

/** TypeScript or JavaScript as a function of `exports` and `require`, with every line where it was. */
export function compile(source: string, kind: CodeKind): string {
  const isProgram = kind === 'program'
  // Sucrase would open with "use strict", which a program of comments would then end on.
  const code = transform(source, { transforms: ['typescript', 'imports'], disableESTransforms: true }).code.replace(
    /^"use strict";/,
    '',
  )
  const tree = parse(code, {
    ecmaVersion: 'latest',
    allowAwaitOutsideFunction: isProgram,
    allowReturnOutsideFunction: isProgram,
  })
  if (!isProgram) return `function (exports, require) { 'use strict'; ${code}\n}`
  const body = endingsOf({ ...tree, type: 'BlockStatement', body: tree.body as Statement[] }).reduceRight(
    (text, { start }) => `${text.slice(0, start)}return ${text.slice(start)}`,
    code,
  )
  return `async function (exports, require) { ${body}\n}`
}
