import type { Command } from 'commander'
import type { Ending } from '../../agent/agent.js'
import { needsShell } from '../../harness/choices.js'
import { mountAgent } from '../../harness/mount.js'
import { PawlError } from '../../kernel/errors.js'
import { counted, oneLine } from '../../kernel/text.js'
import type { Delta } from '../../models/model.js'
import { duration, spending } from '../../report/format.js'
import { callLine } from '../../report/session.js'
import type { SessionEvent, SessionLog } from '../../session/events.js'
import {
  type CommonFlags,
  integer,
  jsonFlag,
  type ModelFlags,
  modelFlags,
  positive,
  sandboxFlag,
  seconds,
} from '../flags.js'
import { EXIT, loadHarness, openModel, type Runtime, withRuntime } from '../runtime.js'
import { isLive, note, print, printJson, stream } from '../terminal.js'
import { limitsOf } from '../trials.js'

interface RunFlags extends CommonFlags, ModelFlags {
  harness?: string
  resume?: string
  maxSteps?: number
  maxTokens?: number
  maxCost?: number
  maxTime?: number
}

function narrate(event: SessionEvent): void {
  const message = event.surface?.messages[0]
  if (event.type === 'response' && message?.role === 'assistant') {
    for (const call of message.toolCalls ?? []) note(`> ${callLine(call)}`)
  }
  if (message?.role === 'tool' && event.type === 'tool/result')
    note(`  ${message.isError ? '! ' : ''}${oneLine(message.content, 160)}`)
  if (event.type === 'request/retry') note(`Trying again in ${duration(event.data.waitMs)}.`)
  if (event.type === 'compaction') note(`Made room in the context window, by ${event.data.by}.`)
  if (event.type === 'warning') note(`Warning: ${event.data.text}`)
}

function showDelta({ kind, text }: Delta): void {
  if (isLive) stream(text, kind === 'reasoning')
}

/** A resumed session goes on with the harness and the model that it last had. */
function lastUsed(log?: SessionLog): { harness?: string; model?: string } {
  return {
    harness: log?.events.findLast((event) => event.type === 'turn/start')?.data.harness.hash,
    model: log?.events.findLast((event) => event.type === 'snapshot')?.data.model.id,
  }
}

function conclude({ cause, ...ending }: Ending, id: string, flags: RunFlags): number {
  const { status, answer, steps, usage, ms } = ending
  if (flags.json) printJson({ id, ...ending })
  // On a terminal the answer has just streamed by.
  else if (answer && !(isLive && process.stdout.isTTY)) print(answer)
  note(`${status}: ${counted(steps, 'step')}, ${spending(usage)}, ${duration(ms)}. Session ${id}`)
  if (status === 'cancelled') note(`Go on with: pawl run --resume ${id} "continue"`)
  if (status === 'error') note(`pawl: ${ending.error}`)
  if (status === 'error') return EXIT[cause instanceof PawlError ? cause.code : 'infrastructure']
  return status === 'completed' ? EXIT.success : status === 'cancelled' ? EXIT.interrupted : EXIT.negative
}

async function run(runtime: Runtime, task: string, flags: RunFlags): Promise<number> {
  const { host, home, signal } = runtime
  if (task.trim() === '') throw new PawlError('input', 'The task is empty. Say what the agent should do.')
  const folder = process.cwd()
  const earlier = flags.resume === undefined ? undefined : host.sessions.read(flags.resume)
  const before = earlier?.header.folder
  if (before && before !== folder) note(`Warning: this session began in ${before}, and goes on in ${folder}.`)
  const last = lastUsed(earlier)
  const harness = loadHarness(runtime, flags.harness ?? last.harness ?? 'standard')
  const backend = await host.sandboxes.choose({ requested: flags.sandbox, needsShell: needsShell(harness) })
  const model = await openModel(runtime, { ...flags, model: flags.model ?? last.model })
  const { rollouts: _rollouts, ...spendLimits } = limitsOf(flags)
  const limits = Object.fromEntries(
    Object.entries({ steps: flags.maxSteps, ...spendLimits }).filter(([, limit]) => limit),
  )

  const workspace = await backend.open({ folder, network: true, hidden: [home] })
  try {
    const session = earlier
      ? host.sessions.open(earlier.header.id)
      : host.sessions.create({ kind: 'run', title: task, folder })
    session.subscribe(narrate)
    const scope = await mountAgent(host, { harness, model, workspace, session, limits })
    const ending = await scope.ctx.agent.send(task, { signal, onDelta: showDelta }).finally(scope.close)
    return conclude(ending, session.header.id, flags)
  } finally {
    await workspace.close()
  }
}

export function addRun(program: Command): void {
  const command = program
    .command('run')
    .description('run the agent on a task in the current folder')
    .argument('<task>', 'what to do')
    .option('--harness <harness>', 'a preset, a folder or a hash (default: standard)')
    .option('--resume <id>', 'go on in an earlier session')
    .option('--max-steps <n>', 'limit in requests', integer(1))
    .option('--max-tokens <n>', 'limit in tokens', integer(1))
    .option('--max-cost <dollars>', 'limit in money; needs a price', positive)
    .option('--max-time <time>', 'limit in time, such as 10m', seconds)
    .action((task: string, flags: RunFlags) => withRuntime((runtime) => run(runtime, task, flags)))
  modelFlags(command)
  sandboxFlag(command)
  jsonFlag(command)
}
