import { runInNewContext } from 'node:vm'
import { messageOf, PawlError } from '../kernel/errors.js'
import { clip, oneLine } from '../kernel/text.js'
import type { Files, Workspace } from '../sandbox/workspace.js'
import type { Answer, Expectation } from './suite/schema.js'

/** Raise it whenever a check changes its meaning: stored scores then go stale by themselves. */
export const VERIFIER_VERSION = 1

export interface Grade {
  score: number
  /** What did not hold, a line each. */
  failures: string[]
  /** The verifier's command named a program that is absent. That may be the agent's doing, or the machine's. */
  missingProgram?: boolean
}

const COMMAND_TIMEOUT_MS = 120_000
const REGEX_TIMEOUT_MS = 2000
const COMMAND_NOT_FOUND = 127
const SHOWN = 120

function quoted(text: string, from = 0): string {
  return JSON.stringify((from > 0 ? '…' : '') + clip(text.slice(from), SHOWN))
}

/** Both texts, from a little before where they part. */
function contrast(found: string, wanted: string): string {
  let same = 0
  while (same < wanted.length && found[same] === wanted[same]) same++
  const from = same < SHOWN / 2 ? 0 : same - SHOWN / 4
  return `${quoted(found, from)} instead of ${quoted(wanted, from)}`
}

async function fileFailure(files: Files, path: string, wanted: string): Promise<string | undefined> {
  try {
    if (!(await files.kind(path))) return `${path} is missing`
    const found = await files.read(path)
    return found.equals(Buffer.from(wanted)) ? undefined : `${path} holds ${contrast(found.toString(), wanted)}`
  } catch (error) {
    return `${path} cannot be read: ${messageOf(error)}`
  }
}

async function absenceFailure(files: Files, path: string): Promise<string | undefined> {
  const kind = await files.kind(path).catch(() => 'other')
  return kind && `${path} should not exist`
}

function matches(pattern: string, text: string): boolean {
  try {
    return runInNewContext('new RegExp(pattern).test(text)', { pattern, text }, { timeout: REGEX_TIMEOUT_MS })
  } catch {
    throw new PawlError(
      'input',
      `The regex /${pattern}/ took over ${REGEX_TIMEOUT_MS / 1000} s on an answer. Simplify it.`,
    )
  }
}

function lastNumber(text: string): number {
  const numbers = text
    .replaceAll('−', '-')
    .match(/(?:(?<![\w.])-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?<![\w.])(?=\.\d))(?:\.\d+)?(?:e[+-]?\d+)?/gi)
  return Number(numbers?.at(-1)?.replaceAll(',', ''))
}

function answerFailures(said: string, { equals, contains = [], regex, number, tolerance = 0 }: Answer): string[] {
  const near = (wanted: number): boolean => Math.abs(lastNumber(said) - wanted) <= tolerance + Math.abs(wanted) * 1e-12
  return [
    equals !== undefined && said !== equals && `the answer is ${contrast(said, equals)}`,
    ...contains.map((part) => !said.includes(part) && `the answer ${quoted(said)} lacks ${quoted(part)}`),
    regex !== undefined && !matches(regex, said) && `the answer ${quoted(said)} does not match /${regex}/`,
    number !== undefined && !near(number) && `the last number in the answer ${quoted(said)} is not ${number}`,
  ].filter((failure) => failure !== false)
}

/** Grades a workspace that the agent has left. */
export async function verify(
  expect: Expectation,
  workspace: Workspace,
  answer: string,
  signal?: AbortSignal,
): Promise<Grade> {
  // No process, alias or variable of the agent's may outlive it into the grading.
  await workspace.stopShell()
  const { files } = workspace
  const checks = await Promise.all([
    ...Object.entries(expect.files ?? {}).map(([path, wanted]) => fileFailure(files, path, wanted)),
    ...(expect.absent ?? []).map((path) => absenceFailure(files, path)),
  ])
  const failures = checks.filter((failure) => failure !== undefined)
  if (expect.answer) failures.push(...answerFailures(answer.trim(), expect.answer))
  const ran = expect.command && (await workspace.run(expect.command, { timeoutMs: COMMAND_TIMEOUT_MS, signal }))
  signal?.throwIfAborted()
  if (ran && ran.exitCode !== 0) {
    const ending = ran.timedOut ? 'timed out' : `exited with ${ran.exitCode}`
    failures.push(`the check command ${ending}${ran.output.trim() && `: ${oneLine(ran.output.slice(-400), 400)}`}`)
  }
  const missingProgram = Boolean(ran && ran.exitCode === COMMAND_NOT_FOUND)
  return { score: failures.length === 0 ? 1 : 0, failures, ...(missingProgram && { missingProgram }) }
}
