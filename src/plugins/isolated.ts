import { z } from 'zod'
import { messageOf, PawlError } from '../kernel/errors.js'
import type { Plugin } from '../kernel/plugin.js'
import { type Isolate, openIsolate } from '../sandbox/isolate.js'

const reactionSchema = z.object({ say: z.string(), refuse: z.string(), content: z.string() }).partial().nullable()

type Reaction = NonNullable<z.infer<typeof reactionSchema>>

export function loadIsolated(source: string, file: string): Promise<Isolate> {
  return openIsolate(source, file).catch((error: unknown) => {
    throw new PawlError('input', `${file}: cannot load this plugin: ${messageOf(error)}`)
  })
}

/** Middleware whose code is not trusted: it is told what happens and can answer only with text. */
export function isolatedPlugin(file: string, source: string): Plugin {
  return {
    name: file,
    inject: ['hooks', 'session'],
    async apply({ hooks, session }) {
      let isolate: Isolate | undefined = await loadIsolated(source, file)

      function react(hook: string, input: object): Reaction {
        try {
          const reaction = reactionSchema.safeParse(isolate?.call(hook, input) ?? null)
          if (!reaction.success) throw new Error('it should return nothing, or an object of say, refuse or content')
          if (Object.keys(reaction.data ?? {}).length > 0)
            session.append({ type: 'policy/fired', data: { name: file } })
          return reaction.data ?? {}
        } catch (error) {
          // The agent goes on without it: a broken edit must cost its candidate a gain, and not end a campaign.
          isolate = undefined
          session.append({
            type: 'warning',
            data: { text: `${file} is switched off. In ${hook}: ${messageOf(error)}` },
          })
          return {}
        }
      }

      const last = (role: string): string => session.messages.findLast((said) => said.role === role)?.content ?? ''
      hooks.on('request', ({ turn }, next) => {
        const { say } = turn.steps === 0 ? react('onStart', { task: last('user') }) : {}
        if (say) turn.say(say)
        return next()
      })
      hooks.on('tool', async ({ turn, call: { name, arguments: input } }, next) => {
        const { refuse } = react('beforeCall', { name, arguments: input })
        if (refuse) return { content: `Not run: ${refuse}`, isError: true }
        const result = await next()
        const { say, content = result.content } = react('afterCall', { name, arguments: input, ...result })
        if (say) turn.say(say)
        return { ...result, content }
      })
      hooks.on('end', ({ turn }, next) => {
        const { say } = react('beforeFinish', { answer: last('assistant'), steps: turn.steps })
        if (say) turn.say(say)
        return next()
      })
    },
  }
}
