import { type Plugin, Registry, servicePlugin } from '../../kernel/plugin.js'
import type { DynamicPlugins } from './manager.js'

/** The users' sessions that are open in this process, by id. */
export type LiveSessions = Registry<{ name: string; plugins: DynamicPlugins }>

declare module '../../kernel/plugin.js' {
  interface Services {
    liveSessions: LiveSessions
  }
}

export const liveSessions: Plugin = servicePlugin('liveSessions', (ctx, name) => new Registry(ctx, name))
