import { on, project, resultsOf } from './cli.js'
import { modelServer } from './model-server.js'

/** `pawl run` in a new folder. `replies` is a script, or the replies before "done". */
export async function scriptedRun(harness, replies, { files = {}, flags = [], env } = {}) {
  const user = project(files, env)
  const server = await modelServer(Array.isArray(replies) ? (_body, n) => replies[n] ?? 'done' : replies)
  const { value, ...ended } = await user.json('run', 'go', '--harness', harness, on(server), flags)
  const events = async (id = value.id) => (await user.json('sessions', 'show', id)).value.events
  return { ...user, ...ended, ...value, server, events, results: resultsOf(server.requests.at(-1) ?? { messages: [] }) }
}
