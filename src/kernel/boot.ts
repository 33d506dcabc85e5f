import { type Fiber, symbols } from '@deepseek-ai/cordis'
import { messageOf, PawlError } from './errors.js'
import { Context, type Plugin } from './plugin.js'

export interface PluginState {
  name: string
  state: 'running' | 'waiting' | 'failed' | 'stopped'
  /** The services that it uses, and those that it offers. */
  needs: string[]
  provides: string[]
  waitsFor: string[]
  error?: string
}

/** A set of running plugins. */
export interface Scope {
  ctx: Context
  /** Starts a plugin, and any that were waiting for its services. */
  add(plugin: Plugin): Promise<void>
  /** Stops a plugin. Its dependents clean up first, then wait for its services to return. */
  remove(name: string): Promise<void>
  /** The plugins that are waiting, and for what. */
  waiting(): { plugin: string; services: string[] }[]
  states(): PluginState[]
  close(): Promise<void>
}

/**
 * Offers one of the parent's services in another context, for as long as the parent has it. Its dependents there
 * stop before it closes, as the parent's own do.
 */
function lend(name: string, parent: Context, child: Context): Fiber {
  const apply = (ctx: Context): void => {
    const service = ctx.get(name)
    ctx.effect(() => child.provide(name, service?.[symbols.original] ?? service))
  }
  return parent.plugin({ name: `lend ${name}`, inject: [name], apply })
}

/**
 * Starts plugins in a scope of their own: they see the parent's services, and what they provide stays inside.
 * Cordis lets a plugin wait silently for a service that never comes; here that fails the boot.
 * A `lenient` boot goes on past such faults, so that `states` can show them all.
 */
export async function boot(plugins: Plugin[], parent?: Context, { lenient = false } = {}): Promise<Scope> {
  const provided = new Set(plugins.flatMap((plugin) => plugin.provide ?? []))
  // A root of its own, since at each change Cordis visits every plugin under a root: 64 agents would cost 64² times one.
  const ctx = new Context()
  const lent = new Map<string, Fiber>()
  const running = new Map<Plugin, Fiber>()
  const failures = new Map<Plugin, string>()
  const missing = ({ inject = [] }: Plugin): string[] => inject.filter((need) => !ctx.get(need))

  function borrow(names: string[]): void {
    for (const name of names)
      if (parent && !provided.has(name) && !lent.has(name)) lent.set(name, lend(name, parent, ctx))
  }

  function start(plugin: Plugin): void {
    borrow(plugin.inject ?? [])
    // Cordis keys a plugin by its function and would share one name between all plugins that use it.
    running.set(plugin, ctx.plugin({ ...plugin, apply: (inner: Context) => plugin.apply(inner) }))
  }

  async function settle(): Promise<void> {
    await Promise.all([...lent.values()].map((fiber) => fiber.await()))
    do {
      for (const [plugin, fiber] of running) {
        await fiber.await().catch((cause: unknown) => {
          failures.set(plugin, messageOf(cause))
          if (lenient) return
          if (cause instanceof PawlError) throw cause
          throw new PawlError('input', `Plugin "${plugin.name}" failed to start: ${messageOf(cause)}`, { cause })
        })
      }
    } while ([...running.values()].some((fiber) => fiber.inertia))
  }

  async function stop(chosen: Plugin[]): Promise<void> {
    for (const plugin of chosen.toReversed()) {
      await running.get(plugin)?.dispose()
      running.delete(plugin)
      failures.delete(plugin)
    }
  }

  const scope: Scope = {
    ctx,
    async add(plugin) {
      start(plugin)
      await settle()
    },
    async remove(name) {
      await stop([...running.keys()].filter((plugin) => plugin.name === name))
      await settle()
    },
    waiting: () =>
      [...running.keys()]
        .map((plugin) => ({ plugin: plugin.name, services: missing(plugin) }))
        .filter(({ services }) => services.length > 0),
    states: () =>
      [...running.keys()].map((plugin) => {
        const [error, waitsFor] = [failures.get(plugin), missing(plugin)]
        return {
          name: plugin.name,
          state: error ? 'failed' : waitsFor.length > 0 ? 'waiting' : 'running',
          needs: plugin.inject ?? [],
          provides: plugin.provide ?? [],
          waitsFor,
          error,
        }
      }),
    async close() {
      await stop([...running.keys()])
      await Promise.all([...lent.values()].map((fiber) => fiber.dispose()))
    },
  }

  try {
    borrow(Object.entries(parent?.reflect.props ?? {}).flatMap(([name, { type }]) => (type === 'service' ? name : [])))
    // So that a plugin finds them with `get`, too.
    await settle()
    plugins.forEach(start)
    await settle()
    const stuck = scope.waiting().map(({ plugin, services }) => {
      return `Plugin "${plugin}" is waiting for the service "${services.join('", "')}", which no running plugin provides.`
    })
    if (stuck.length > 0 && !lenient) throw new PawlError('input', stuck.join('\n'))
    return scope
  } catch (error) {
    await scope.close()
    throw error
  }
}
