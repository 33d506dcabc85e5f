import { type Plugin, Service, servicePlugin } from '../kernel/plugin.js'
import type { ToolCall } from '../session/messages.js'
import type { Step } from './reply.js'
import type { ToolResult } from './tools.js'
import type { Turn } from './turn.js'

interface HookPoints {
  /** Around a request. `next` builds it from the log, so change the log to change the request. */
  request: { input: { turn: Turn }; output: Step }
  /** Around a tool call, the model's (depth 0) or code's. Return a result without calling `next` to refuse it. */
  tool: { input: { turn: Turn; call: ToolCall; depth: number }; output: ToolResult }
  /** When the model is done. `turn.say` makes the turn go on. */
  end: { input: { turn: Turn }; output: unknown }
}

type Point = keyof HookPoints
type Output<P extends Point> = Promise<HookPoints[P]['output']>

export type Hook<P extends Point> = (input: HookPoints[P]['input'], next: () => Output<P>) => Output<P>

/** The middleware of one agent. Cordis events would reach every agent, and could not call `next` twice. */
export class Hooks extends Service {
  private readonly chains: { [P in Point]: Set<Hook<P>> } = { request: new Set(), tool: new Set(), end: new Set() }

  /** The first hook added is the outermost. It lasts as long as the plugin that added it. */
  on<P extends Point>(point: P, hook: Hook<P>): () => void {
    return this.ctx.effect(() => {
      if (!this.chains[point]) throw new Error(`"${point}" is no hook. Use ${Object.keys(this.chains).join(', ')}`)
      this.chains[point].add(hook)
      return () => this.chains[point].delete(hook)
    })
  }

  /** How many hooks each point has. */
  counts(): Record<string, number> {
    return Object.fromEntries(Object.entries(this.chains).map(([point, chain]) => [point, chain.size]))
  }

  run<P extends Point>(point: P, input: HookPoints[P]['input'], innermost: () => Output<P>): Output<P> {
    const chain = [...this.chains[point]].reduceRight<() => Output<P>>(
      (next, hook) => () => hook(input, next),
      innermost,
    )
    return chain()
  }
}

declare module '../kernel/plugin.js' {
  interface Services {
    hooks: Hooks
  }
}

export const hooks: Plugin = servicePlugin('hooks', (ctx, name) => new Hooks(ctx, name))
