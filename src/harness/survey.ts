// Starts a harness's plugins, with no model and no log, to see how each fares.
import type { PluginState } from '../kernel/boot.js'
import type { Model } from '../models/model.js'
import { newHeader } from '../session/records.js'
import { Session } from '../session/session.js'
import type { Surroundings } from './conversation.js'
import type { Harness } from './harness.js'
import { surveyAgent } from './mount.js'

const NO_MODEL: Model = {
  id: 'none',
  origin: '',
  contextWindow: 128_000,
  priced: true,
  embedded: false,
  generate: () => Promise.reject(new Error('A survey makes no requests for a plugin.')),
}

export async function surveyPlugins(
  { host, loadHarness }: Pick<Surroundings, 'host' | 'loadHarness'>,
  chosen: { harness?: string; session?: string },
): Promise<{ about: string; harness: Harness; plugins: PluginState[] }> {
  const events = chosen.session === undefined ? [] : host.sessions.read(chosen.session).events
  const last = events.findLast((event) => event.type === 'turn/start')?.data.harness
  const harness = loadHarness(chosen.harness ?? last?.hash ?? 'standard')
  const session = new Session({ header: newHeader({ kind: 'replay', title: '' }), events }, { append() {}, close() {} })
  const backend = await host.sandboxes.choose({ requested: 'virtual', needsShell: false })
  const workspace = await backend.open({ network: false, hidden: [] })
  const plugins = await surveyAgent(host, { harness, model: NO_MODEL, workspace, session }).finally(() =>
    workspace.close(),
  )
  return { about: chosen.harness ?? last?.name ?? 'standard', harness, plugins }
}
