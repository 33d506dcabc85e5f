import { Budget, type BudgetLimits } from '../eval/budget.js'
import { TrialRunner } from '../eval/runner.js'
import { type Suite, type Task, tasksIn } from '../eval/suite/suite.js'
import { needsShell } from '../harness/choices.js'
import type { Harness } from '../harness/harness.js'
import { PawlError } from '../kernel/errors.js'
import type { Model } from '../models/model.js'
import type { Backend } from '../sandbox/workspace.js'
import type { CommonFlags, TrialFlags } from './flags.js'
import type { TrialProgress } from './progress.js'
import type { Runtime } from './runtime.js'

export function limitsOf(flags: Partial<TrialFlags>): BudgetLimits {
  return { rollouts: flags.maxRollouts, tokens: flags.maxTokens, cost: flags.maxCost, seconds: flags.maxTime }
}

export function heldInTasks(suite: Suite): Task[] {
  const tasks = tasksIn(suite, 'held-in')
  if (tasks.length > 0) return tasks
  throw new PawlError(
    'input',
    `No task of ${suite.name} is held-in, so there is nothing to learn from. Give some "split: held-in".`,
  )
}

export function chooseBackend(
  { host }: Runtime,
  flags: CommonFlags,
  suite: Suite,
  harnesses: Harness[],
): Promise<Backend> {
  const runsCommands = harnesses.some(needsShell) || suite.tasks.some(({ expect }) => expect.command)
  return host.sandboxes.choose({ requested: flags.sandbox, preferred: suite.sandbox, needsShell: runsCommands })
}

export interface Job {
  suite: Suite
  backend: Backend
  models: Model[]
  progress: TrialProgress
}

/** Lends a trial runner. However the work ends, running trials log their endings and their workspaces are removed. */
export async function withRunner<T>(
  runtime: Runtime,
  flags: TrialFlags,
  { suite, backend, models, progress }: Job,
  work: (runner: TrialRunner) => Promise<T>,
): Promise<T> {
  const unpriced = models.find(({ priced }) => !priced)
  if (flags.maxCost !== undefined && unpriced) {
    throw new PawlError(
      'input',
      `--max-cost needs the price of ${unpriced.id}. Give it with --price IN,OUT, or --proposer-price for a proposer.`,
    )
  }
  const budget = new Budget(limitsOf(flags))
  const runner = new TrialRunner({
    ...runtime,
    suite,
    backend,
    budget,
    concurrency: flags.concurrency,
    onOutcome: progress.show,
  })
  try {
    return await work(runner)
  } finally {
    await runner.close()
    progress.end()
  }
}
