import { chmodSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { project } from './cli.js'
import { hasBubblewrap, needs } from './machine.js'
import { modelServer } from './model-server.js'
import { quiz } from './quiz.js'

const PROGRAMS = fileURLToPath(new URL('../../node_modules/.cache/pawl-agents/node_modules/.bin', import.meta.url))

export const DUMMY_KEY = 'dummy-key-of-the-tests'

/** A project in which every `.sh` file can be run. */
export function agentProject(context, files, env = {}) {
  needs(context, 'bubblewrap', hasBubblewrap)
  const user = project(files, env)
  for (const path of Object.keys(files)) if (path.endsWith('.sh')) chmodSync(join(user.folder, path), 0o755)
  return user
}

/** The environment in which the real agents are found. They run in a sandbox without a network. */
export function realAgents(context) {
  needs(context, 'Claude Code, Codex and pi (node scripts/install-agents.mjs)', existsSync(join(PROGRAMS, 'claude')))
  needs(
    context,
    'Node 22.19 or newer, for pi',
    process.versions.node.localeCompare('22.19', 'en', { numeric: true }) > 0,
  )
  const keys = ['ANTHROPIC', 'OPENAI', 'OPENAI_COMPATIBLE'].map((name) => [`${name}_API_KEY`, DUMMY_KEY])
  return { PATH: `${PROGRAMS}:${process.env.PATH}`, ...Object.fromEntries(keys) }
}

export const jsonl = (...rows) => rows.map((row) => JSON.stringify(row)).join('\n')

/** Says the word of a quiz task: one in four in capitals unaided, and all of them when its files say so. */
export const PUPIL = `#!/bin/bash
read -r _ word
n=\${word//[!0-9]/}
if grep -Rqs capitals . || ((n % 4 == 0)); then echo "\${word^^}"; else echo "$word"; fi
`

/** Every trial starts a process, so these keep a campaign to a few. */
export const SMALL_QUIZ = quiz({ heldIn: 3, heldOut: 2, test: 0 })
export const QUICK_GATE = ['--gate', 'strict']

/** Each reply costs this much, in every API. */
export const USAGE = { input: 120, cached: 20, output: 10 }

const named = (events) => ({ chunks: events.map((event) => `${JSON.stringify(event)}\nevent: ${event.type}`) })

function messagesReply({ text, call }, body, n) {
  const usage = { input_tokens: 100, cache_read_input_tokens: 20, output_tokens: 1 }
  const [block, delta] = call
    ? [
        { type: 'tool_use', id: `call_${n}`, name: call.name, input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify(call.arguments) },
      ]
    : [
        { type: 'text', text: '' },
        { type: 'text_delta', text },
      ]
  return named([
    { type: 'message_start', message: { id: `m${n}`, role: 'assistant', model: body.model, content: [], usage } },
    { type: 'content_block_start', index: 0, content_block: block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage: { output_tokens: 10 } },
    { type: 'message_stop' },
  ])
}

function responsesReply({ text, call }, _body, n) {
  const item = call
    ? { type: 'function_call', call_id: `call_${n}`, name: call.name, arguments: JSON.stringify(call.arguments) }
    : { type: 'message', id: `m${n}`, role: 'assistant', content: [{ type: 'output_text', text }] }
  const usage = { input_tokens: 120, input_tokens_details: { cached_tokens: 20 }, output_tokens: 10, total_tokens: 130 }
  return named([
    { type: 'response.created', response: { id: `r${n}` } },
    { type: 'response.output_item.done', output_index: 0, item },
    { type: 'response.completed', response: { id: `r${n}`, status: 'completed', usage } },
  ])
}

function shellCall({ tools = [] }, command) {
  const names = tools.map((tool) => tool.name)
  if (names.includes('exec_command')) return { name: 'exec_command', arguments: { cmd: command } }
  return { name: names.includes('Bash') ? 'Bash' : 'bash', arguments: { command } }
}

/**
 * A scripted server that answers in the API that it is asked in: Messages, Responses or chat completions.
 * `script(request, n)` gets the request as JSON text, and returns a text, `{shell}`, `{call}` or what `modelServer` takes.
 */
export async function agentServer(script) {
  const server = await modelServer(async (body, n) => {
    const said = await script(JSON.stringify(body), n)
    if (said.status || said.hang || said.chunks) return said
    const reply = typeof said === 'string' ? { text: said } : { call: said.call ?? shellCall(body, said.shell) }
    if (server.paths[n].includes('/messages')) return messagesReply(reply, body, n)
    if (server.paths[n].includes('/responses')) return responsesReply(reply, body, n)
    return { text: reply.text, calls: reply.call && [reply.call], usage: USAGE }
  })
  return server
}
