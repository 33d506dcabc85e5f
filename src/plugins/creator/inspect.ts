import { z } from 'zod'
import { defineTool, type Tool } from '../../agent/tools.js'
import type { Context } from '../../kernel/plugin.js'
import { HANDED, UI_SLOTS } from '../dynamic/guest.js'
import { statusText } from '../dynamic/history.js'

const HOOKS: Record<string, string> = {
  request: '({ turn }, next): before each request',
  tool: '({ turn, call, depth }, next): around each call; may return { content, isError }',
  end: '({ turn }, next): when the model would stop; turn.say(text) makes it go on',
}

const schema = z.object({
  what: z.enum(['services', 'events', 'tools', 'slots', 'plugins']),
  name: z.string().optional().describe("For a tool's schema, or a plugin's code"),
  version: z.number().int().optional(),
})
type Input = z.infer<typeof schema>

const VIEWS: Record<Input['what'], (ctx: Context, input: Input) => string[]> = {
  services(ctx) {
    const guarded = Object.keys(ctx.reflect.props).filter(
      (name) => !(name in HANDED) && name !== 'loop' && ctx.get(name),
    )
    return [
      ...Object.entries(HANDED).map(([name, methods]) => `${name}: ${methods}`),
      "loop: replace it with provide(ctx, 'loop', { run(turn) })",
      ...ctx.dynamic.services().map(({ name, methods, plugin }) => `${name}, from ${plugin}: ${methods.join(', ')}`),
      `Only for plugins with full access: ${guarded.sort().join(', ')}`,
    ]
  },
  events({ hooks, session }) {
    const counts = new Map<string, number>()
    for (const { type } of session.events) counts.set(type, (counts.get(type) ?? 0) + 1)
    return [
      ...Object.entries(hooks.counts()).map(([point, count]) => `hook ${point} ${HOOKS[point]} (${count} added)`),
      `In this session's log: ${[...counts].map(([type, count]) => `${type} ${count}`).join(', ')}`,
    ]
  },
  tools({ tools }, { name }) {
    const chosen = tools.specs().find((spec) => spec.name === name)
    return chosen
      ? [JSON.stringify(chosen)]
      : tools.specs().map((spec) => `${spec.name}: ${spec.description.split('\n')[0]}`)
  },
  slots: ({ dynamic }) =>
    UI_SLOTS.map((slot) => {
      const held = dynamic
        .list()
        .flatMap(({ name, panels = [] }) =>
          panels.flatMap((panel) => (panel.slot === slot ? `${panel.title} (${name})` : [])),
        )
      return `${slot}: ${held.join(', ') || 'empty'}`
    }),
  plugins({ dynamic }, { name, version }) {
    if (name !== undefined) return [dynamic.sourceOf(name, version)]
    return dynamic.list().map((plugin) => `${statusText(plugin)} (versions ${plugin.versions.join(', ')})`)
  },
}

export function inspectTool(ctx: Context): Tool<Input> {
  return defineTool({
    name: 'cordis_inspect',
    description: 'Look at your own runtime: services, events and hooks, tools, UI slots, or dynamic plugins.',
    parameters: schema,
    parallel: true,
    run: (input) => VIEWS[input.what](ctx, input).join('\n') || '(none)',
  })
}
