import type { Outcome, TrialRunner } from '../../eval/runner.js'
import type { Task } from '../../eval/suite/suite.js'
import type { Trial } from '../../eval/trial.js'
import type { Grade } from '../../eval/verify.js'
import { clip, oneLine } from '../../kernel/text.js'
import { FENCED_TOOL } from '../../session/fenced.js'
import type { Message, ToolCall, ToolSpec } from '../../session/messages.js'
import { transcriptOf } from '../../session/turns.js'

/** A scored held-in trial with what happened in it. Proposers see nothing else of a suite. */
export interface Evidence {
  task: Task
  /** Another agent's run has no harness. */
  trial: Grade & Pick<Trial, 'task' | 'session' | 'status'> & { harness?: string }
  /** From the model's first reply on. */
  transcript: Message[]
  tools: ToolSpec[]
}

/** Outages are left out: they say nothing about the harness. */
export function evidenceOf(runner: TrialRunner, outcomes: Outcome[]): Evidence[] {
  const { sessions } = runner.options.host
  return outcomes.flatMap(({ spec: { task }, trial }) => {
    if (task.split !== 'held-in') throw new Error(`Task ${task.id} is ${task.split}, and must not be mined`)
    if (!trial) return []
    const { events } = sessions.read(trial.session)
    const tools = events.find((event) => event.type === 'snapshot')?.data.tools ?? []
    return [{ task, trial, transcript: transcriptOf(events).slice(1), tools }]
  })
}

function callText({ name, arguments: input }: ToolCall): string {
  return name === FENCED_TOOL && typeof input.command === 'string' ? input.command : `${name} ${JSON.stringify(input)}`
}

function linesOf(message: Message, width: number): string[] {
  if (message.role === 'tool') return [`${message.isError ? 'Error' : 'Output'}: ${oneLine(message.content, width)}`]
  if (message.role === 'user') return [`It was told: ${oneLine(message.content, width)}`]
  const calls = (message.toolCalls ?? []).filter((call) => Object.keys(call.arguments).length > 0 || !message.content)
  if (calls.length === 0) return [`It said: ${clip(message.content.trim(), width)}`]
  return calls.map((call) => `It ran: ${clip(callText(call), width)}`)
}

const widthFor = (room: number): number => Math.max(160, Math.floor(room / 8))

/** What the agent did, in about `room` characters. A long trial keeps its start and its end. */
export function describeWork({ trial, transcript }: Pick<Evidence, 'trial' | 'transcript'>, room: number): string {
  const lines = transcript.flatMap((message) => linesOf(message, widthFor(room)))
  let dropped = 0
  for (let length = lines.join('\n').length; length > room && lines.length > 2; dropped++) {
    length -= lines.splice(lines.length >> 1, 1).join('').length
  }
  if (dropped > 0) lines.splice((lines.length + 1) >> 1, 0, `(${dropped} lines left out)`)
  return [...lines, ...(trial.status === 'completed' ? [] : [`It ended with: ${trial.status}`])].join('\n')
}

/** The task, the work and, if it failed, the verifier's words. */
export function describeTrial(evidence: Evidence, room: number): string {
  const { task, trial } = evidence
  const width = 2 * widthFor(room)
  const verdict = trial.failures.length > 0 && `Wrong because: ${clip(trial.failures.join('; '), width)}`
  return [`Task: ${clip(task.prompt.trim(), width)}`, describeWork(evidence, room), verdict].filter(Boolean).join('\n')
}
