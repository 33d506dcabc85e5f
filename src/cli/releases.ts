import { releasesIn } from '../evolve/release/sessions.js'
import type { Releases } from '../harness/conversation.js'
import { PawlError } from '../kernel/errors.js'
import { channelStatus, channelText } from '../report/channel.js'
import type { SessionLog } from '../session/events.js'
import type { Runtime } from './runtime.js'
import { note } from './terminal.js'

export function releasesOf(runtime: Runtime): Releases {
  return releasesIn(runtime, (passed, channel) => {
    note(`The channel's check ${passed ? 'passed' : 'failed'}.`)
    if (channel?.canary?.verdict) note(channelText(channelStatus(channel)))
  })
}

/** `last` is the newest chat or run in this folder. */
export function sessionNamed({ host: { sessions } }: Runtime, name: string): SessionLog {
  if (name.toLowerCase() !== 'last') return sessions.read(name)
  const last = sessions.list().find(({ kind, folder }) => kind === 'run' && folder === process.cwd())
  if (last) return sessions.read(last.id)
  throw new PawlError('input', 'No session has run in this folder. Give an id from "pawl sessions list".')
}
