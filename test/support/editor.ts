import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { Readable, Writable } from 'node:stream'
import * as acp from '@agentclientprotocol/sdk'
import { onTestFinished } from 'vitest'
import { MAIN, on } from './cli.js'

export const AGENT = acp.methods.agent
const CLIENT = acp.methods.client

/** The protocol's own client, which allows whatever it is asked. */
export async function editor({ home }, server, ...flags) {
  const env = { PATH: process.env.PATH, PAWL_HOME: home }
  const child = spawn(process.execPath, [MAIN, 'acp', ...on(server), '--sandbox', 'virtual', ...flags], { env })
  onTestFinished(() => void child.kill('SIGKILL'))
  const [updates, asked] = [[], []]
  const { agent } = acp
    .client({ name: 'test' })
    .onNotification(CLIENT.session.update, ({ params }) => void updates.push(params.update))
    .onRequest(CLIENT.session.requestPermission, ({ params }) => {
      asked.push(params.toolCall)
      return {
        outcome: { outcome: 'selected', optionId: params.options.find(({ kind }) => kind === 'allow_once').optionId },
      }
    })
    .connect(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)))
  await agent.request(AGENT.initialize, { protocolVersion: acp.PROTOCOL_VERSION })
  const prompt = (sessionId, text) =>
    agent.request(AGENT.session.prompt, { sessionId, prompt: [{ type: 'text', text }] })
  return { agent, prompt, updates, asked, quit: () => child.stdin.end() && once(child, 'exit') }
}
