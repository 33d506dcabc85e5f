// What the model is told about its program.
import { counted, oneLine } from '../../kernel/text.js'
import type { ToolSpec } from '../../session/messages.js'
import type { MadeCall } from '../code-calls.js'
import type { ProgramOutcome } from '../program.js'
import type { Fault } from './faults.js'
import { signatureOf } from './sdk.js'

const MOST_LISTED = 20

function callList(calls: MadeCall[]): string {
  const rows = calls.slice(-MOST_LISTED).map(({ name, input, result }) => {
    const outcome = result
      ? `${result.isError ? 'failed: ' : ''}${oneLine(result.content, 200) || '(no text)'}`
      : 'stopped'
    return `- ${name}(${oneLine(JSON.stringify(input) ?? '', 120)}) -> ${outcome}`
  })
  if (calls.length === 0) return 'It made no calls.'
  const last = calls.length > rows.length ? `, ending with these ${rows.length}` : ''
  return `It made ${counted(calls.length, 'call')}${last}:\n${rows.join('\n')}`
}

function hintFor(error: string, calls: MadeCall[], specs: ToolSpec[]): string | undefined {
  const unknown = /^ReferenceError: '?(\w+)'? is not defined/.exec(error)?.[1]
  const failed = calls.findLast(({ result }) => result?.isError && error.includes(result.content.slice(0, 200)))
  const spec = specs.find(({ name }) => name === (unknown ?? failed?.name))
  if (spec) return `The signature is tools.${signatureOf(spec)}`
  if (unknown)
    return 'A program has only plain JavaScript, `tools` and `console.log`, and keeps nothing from earlier ones.'
  return /^(Type|Syntax)Error/.test(error) && calls.length > 0
    ? 'Every tool gives a string, and must be awaited.'
    : undefined
}

export function reportOn(
  { output, fault }: ProgramOutcome,
  calls: MadeCall[],
  specs: ToolSpec[],
): { parts: (string | undefined)[]; fault?: Fault } {
  if (fault?.kind === 'syntax') return { parts: [fault.text, 'Nothing was run.'], fault: 'syntax-error' }
  if (fault)
    return { parts: [output, fault.text, hintFor(fault.text, calls, specs), callList(calls)], fault: 'runtime-error' }
  if (!output) {
    const advice = 'The program ran, and nothing was returned. End on an expression, or use console.log.'
    return { parts: [advice, callList(calls)], fault: 'nothing-returned' }
  }
  // The program may have caught these, or never have awaited them.
  const failed = calls.filter(({ result }) => result?.isError)
  return {
    parts: [output, failed.length > 0 ? `[${counted(failed.length, 'call')} of ${calls.length} failed]` : undefined],
  }
}
