// What `run`, `chat` and `acp` share: an agent at work in a user's folder.
import { setFlagsFromString } from 'node:v8'
import { type Command, Option } from 'commander'
import type { Agent } from '../agent/agent.js'
import type { User } from '../agent/user.js'
import { needsShell } from '../harness/choices.js'
import { mountAgent } from '../harness/mount.js'
import { PawlError } from '../kernel/errors.js'
import type { Context } from '../kernel/plugin.js'
import type { PlanMode } from '../plugins/tools/plan.js'
import { ACCESS, type Access } from '../sandbox/workspace.js'
import type { SessionEvent } from '../session/events.js'
import type { Session } from '../session/session.js'
import { type CommonFlags, integer, type ModelFlags, modelFlags, positive, sandboxFlag, seconds } from './flags.js'
import { loadHarness, openModel, type Runtime } from './runtime.js'
import { note } from './terminal.js'

export interface AgentFlags extends CommonFlags, ModelFlags {
  harness?: string
  resume?: string
  permissions?: Access
  network?: boolean
  plan?: boolean
  mcp?: boolean
  maxSteps?: number
  maxTokens?: number
  maxCost?: number
  maxTime?: number
}

export interface Conversation {
  agent: Agent
  session: Session
  /** The agent's services. */
  ctx: Context
  mode(): Mode
  setMode(mode: Mode): Promise<void>
  close(): Promise<void>
}

export const MODES = ['plan', ...ACCESS] as const
export type Mode = (typeof MODES)[number]

interface Opening {
  title: string
  user?: Pick<User, 'approve' | 'ask'>
  mcpServers?: Record<string, unknown>
  watch(event: SessionEvent): void
}

export function agentFlags(command: Command): void {
  command
    .option('--harness <harness>', 'a preset, a folder or a hash (default: standard)')
    .addOption(
      new Option('--permissions <access>', 'what the agent may change (default: workspace-write)').choices(ACCESS),
    )
    .option('--network', 'allow the network again, in a resumed session')
    .option('--no-network', 'keep the shell and the tools off the network')
    .option('--plan', 'start in plan mode: look, and change nothing')
    .option('--mcp', "start the servers of the folder's .mcp.json without asking")
    .option('--max-steps <n>', 'limit in requests a turn', integer(1))
    .option('--max-tokens <n>', 'limit in tokens', integer(1))
    .option('--max-cost <dollars>', 'limit in money; needs a price', positive)
    .option('--max-time <time>', 'limit in time, such as 10m', seconds)
  modelFlags(command)
  sandboxFlag(command)
}

/** The log has neither a server's address nor the sandbox that was asked for. */
export function resumeFlags(id: string, { baseUrl, contextWindow, sandbox }: AgentFlags): string {
  const again = [
    baseUrl && `--base-url ${baseUrl}`,
    contextWindow && `--context-window ${contextWindow}`,
    sandbox !== 'auto' && `--sandbox ${sandbox}`,
  ]
  return [`--resume ${id}`, ...again.filter(Boolean)].join(' ')
}

/** Checks the flags and opens the model. No session is made until the function that it returns is called. */
export async function prepareConversation(
  runtime: Runtime,
  flags: AgentFlags,
  folder: string,
): Promise<{ about: string; start(opening: Opening): Promise<Conversation> }> {
  const { host, home } = runtime
  const earlier = flags.resume === undefined ? undefined : host.sessions.read(flags.resume)
  const before = earlier?.header.folder
  if (before && before !== folder) note(`Warning: this session began in ${before}, and goes on in ${folder}.`)
  // A resumed session goes on with the harness and the model that it last had.
  const lastHarness = earlier?.events.findLast((event) => event.type === 'turn/start')?.data.harness.hash
  const lastModel = earlier?.events.findLast((event) => event.type === 'snapshot')?.data.model.id
  // It also keeps its restrictions, but full access must be given again.
  const allowed = earlier?.events.findLast((event) => event.type === 'permissions')?.data
  const access = flags.permissions ?? (allowed?.access === 'read-only' ? 'read-only' : 'workspace-write')
  const network = flags.network ?? allowed?.network ?? true
  const harness = loadHarness(runtime, flags.harness ?? lastHarness ?? 'standard')
  const backend = await host.sandboxes.choose({ requested: flags.sandbox, needsShell: needsShell(harness) })
  const unconfined = backend.name === 'none' && needsShell(harness)
  if (unconfined && (!network || access === 'read-only' || flags.plan))
    throw new PawlError('input', 'Without a sandbox, a shell cannot be made read-only or kept off the network.')
  const model = await openModel(runtime, { ...flags, model: flags.model ?? lastModel })
  const given = { steps: flags.maxSteps, tokens: flags.maxTokens, cost: flags.maxCost, seconds: flags.maxTime }
  const limits = Object.fromEntries(Object.entries(given).filter(([, limit]) => limit))

  async function start({ title, user, mcpServers, watch }: Opening): Promise<Conversation> {
    // Each request leaves copies of the whole history behind. This halves a long session's peak memory.
    setFlagsFromString('--optimize-for-size')
    const workspace = await backend.open({ folder, access, network, hidden: [home] })
    const session = earlier
      ? host.sessions.open(earlier.header.id)
      : host.sessions.create({ kind: 'run', title, folder })
    session.subscribe(watch)
    session.append({ type: 'permissions', data: { access, network } })
    const mcp = { env: process.env, servers: mcpServers, trusted: flags.mcp }
    const scope = await mountAgent(host, { harness, model, workspace, session, limits, user: { ...user, mcp } })
    const close = (): Promise<void> => scope.close().finally(() => workspace.close())

    const planMode: PlanMode | undefined = scope.ctx.get('planMode')
    const mode = (): Mode => (planMode?.on ? 'plan' : workspace.access)

    async function setMode(next: Mode): Promise<void> {
      if (next === mode()) return
      if (next === 'plan') {
        if (planMode) return planMode.set(true)
        throw new PawlError('input', `Plan mode needs the tool "plan", which ${harness.name} lacks.`)
      }
      session.append({ type: 'permissions', data: { access: next, network } })
      await (planMode?.on ? planMode.set(false, next) : workspace.setAccess(next))
    }

    if (flags.plan) await setMode('plan').catch((error: unknown) => close().then(() => Promise.reject(error)))
    return { agent: scope.ctx.agent, session, ctx: scope.ctx, mode, setMode, close }
  }
  return {
    about: `${harness.name} on ${model.id}, sandbox ${backend.name}, ${flags.plan ? 'plan mode' : access}${network ? '' : ', no network'}`,
    start,
  }
}
