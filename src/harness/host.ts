import { join } from 'node:path'
import { boot, type Scope } from '../kernel/boot.js'
import type { Plugin } from '../kernel/plugin.js'
import { localProvider } from '../models/local/provider.js'
import { type Environment, models } from '../models/model.js'
import { remoteProviders } from '../models/remote/providers.js'
import { builtInBackends } from '../sandbox/backends.js'
import { sandboxes } from '../sandbox/sandboxes.js'
import { sessionStores } from '../session/stores.js'
import { harnessLibrary } from './library.js'

export interface HostOptions {
  /** The folder that holds all state. */
  home: string
  env: Environment
  /** More plugins. One that provides a built-in service takes its place. */
  plugins?: Plugin[]
}

export function modelCache(home: string): string {
  return join(home, 'models')
}

/** Starts the services that all agents in a process share. */
export function startHost({ home, env, plugins = [] }: HostOptions): Promise<Scope> {
  const replaced = new Set(plugins.flatMap((plugin) => plugin.provide ?? []))
  const builtIn = [
    sessionStores(home, env.PAWL_STORE || 'jsonl'),
    harnessLibrary(join(home, 'harnesses')),
    models,
    remoteProviders(env),
    localProvider({ cache: modelCache(home), env }),
    sandboxes,
    builtInBackends(env),
  ]
  return boot([...builtIn.filter((plugin) => !plugin.provide?.some((name) => replaced.has(name))), ...plugins])
}
