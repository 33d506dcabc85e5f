import type { Ending } from '../agent/agent.js'
import { type AgentSpec, mountAgent } from '../harness/mount.js'
import { messageOf, PawlError } from '../kernel/errors.js'
import type { Context } from '../kernel/plugin.js'
import type { Backend, BackendName, Workspace } from '../sandbox/workspace.js'
import type { Status } from '../session/events.js'
import type { Usage } from '../session/messages.js'
import { usageIn } from '../session/turns.js'
import type { Budget } from './budget.js'
import type { Suite, Task } from './suite/suite.js'
import { type Grade, VERIFIER_VERSION, verify } from './verify.js'

export const TRIAL_VERSION = 1

/** One graded run of one task. What happened in it is in its session. */
export interface Trial extends Grade {
  task: string
  harness: string
  model: string
  sandbox: BackendName
  verifier: number
  session: string
  status: Status
  steps: number
  usage: Usage
  ms: number
}

/** Where the trials of a suite run. */
export interface Stage {
  host: Context
  /** Holds all state, and so past answers: the agent must not see it. */
  home: string
  suite: Suite
  backend: Backend
}

/** Holds where a harness sets no time limit, since nobody watches a trial. */
const DEFAULT_SECONDS = 1800

export function passed({ score }: Pick<Grade, 'score'>): boolean {
  return score >= 1
}

/** Lends a fresh workspace that holds the task's files. */
export async function inWorkspace<T>(
  { backend, suite, home }: Omit<Stage, 'host'>,
  task: Task,
  use: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  const workspace = await backend.open({ network: suite.network, hidden: [suite.path, home] })
  try {
    for (const [path, content] of Object.entries(task.files)) {
      await workspace.files.write(path, content).catch((error: unknown) => {
        throw new PawlError('input', `${suite.path}: cannot set up task ${task.id}: ${messageOf(error)}`)
      })
    }
    return await use(workspace)
  } finally {
    await workspace.close()
  }
}

/** Runs one turn on the budget. An outage or a cancellation is thrown, so that it can never be taken for a result. */
export async function runTurn(
  host: Context,
  spec: AgentSpec,
  prompt: string,
  budget: Budget,
  signal: AbortSignal,
): Promise<Ending> {
  spec.session.subscribe((event) => {
    const usage = usageIn(event)
    if (usage) budget.charge(usage)
  })
  const seconds = spec.harness.config.limits?.seconds ?? DEFAULT_SECONDS
  const scope = await mountAgent(host, { ...spec, limits: { ...spec.limits, seconds } })
  try {
    const ending = await scope.ctx.agent.send(prompt, { signal })
    if (ending.status === 'cancelled') throw signal.reason ?? new PawlError('infrastructure', 'The agent was stopped.')
    if (ending.status !== 'error') return ending
    if (ending.cause instanceof PawlError) throw ending.cause
    throw new PawlError('infrastructure', `Session ${spec.session.header.id} failed: ${ending.error}`, {
      cause: ending.cause,
    })
  } finally {
    await scope.close()
  }
}

export function runTrial(
  stage: Stage,
  { task, ...agent }: Pick<AgentSpec, 'harness' | 'model' | 'settings'> & { task: Task },
  budget: Budget,
  signal: AbortSignal,
): Promise<Trial> {
  const started = Date.now()
  return inWorkspace(stage, task, async (workspace) => {
    const session = stage.host.sessions.create({ kind: 'trial', title: `${task.id}: ${task.prompt}` })
    const { status, steps, usage, answer } = await runTurn(
      stage.host,
      { ...agent, workspace, session },
      task.prompt,
      budget,
      signal,
    )
    return {
      task: task.id,
      harness: agent.harness.hash,
      model: agent.model.id,
      sandbox: workspace.backend,
      verifier: VERIFIER_VERSION,
      session: session.header.id,
      ...(await verify(task.expect, workspace, answer, signal)),
      status,
      steps,
      usage,
      ms: Date.now() - started,
    }
  })
}
