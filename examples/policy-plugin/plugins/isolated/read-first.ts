import { definePlugin } from 'pawl'

export default definePlugin({
  name: 'read-first',
  inject: ['hooks'],
  apply({ hooks }): void {
    const seen = new Set<unknown>()
    hooks.on('tool', async ({ call }, next) => {
      const { path } = call.arguments
      if (call.name === 'edit' && !seen.has(path)) return { content: `Not run: read ${path} first.`, isError: true }
      const result = await next()
      if (['read', 'write'].includes(call.name) && !result.isError) seen.add(path)
      return result
    })
  },
})
