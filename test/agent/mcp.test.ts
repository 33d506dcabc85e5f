import { once } from 'node:events'
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { createMcpHandler } from '@modelcontextprotocol/server'
import { expect, onTestFinished, test } from 'vitest'
import { call, on, project } from '../support/cli.js'
import { notesServer } from '../support/mcp-server.mjs'
import { modelServer } from '../support/model-server.js'

const slot = (text) => `\${${text}}`
const notes = {
  command: process.execPath,
  args: [fileURLToPath(new URL('../support/mcp-server.mjs', import.meta.url)), slot('MODE:-stdio')],
  env: { GREETING: slot('WORD') },
}

async function runWith(file, ...flags) {
  const { pawl } = project(
    { '.mcp.json': typeof file === 'string' ? file : JSON.stringify({ mcpServers: file }) },
    { WORD: 'Hello', OPENAI_API_KEY: 'key' },
  )
  const replies = [call('mcp__notes__greet', { name: 'you' }), call('mcp__notes__erase', {})]
  const server = await modelServer((_body, n) => replies[n] ?? 'done')
  const { code, stderr } = await pawl('run', 'go', on(server), '--sandbox', 'virtual', ...flags)
  expect(code).toBe(0)
  const { tools, messages } = server.requests.at(-1)
  return { stderr, tools, results: messages.filter(({ role }) => role === 'tool').map(({ content }) => content) }
}

test("a server's tools are offered with their schemas, and a server that fails costs only a warning", async () => {
  const { tools, results, stderr } = await runWith(
    {
      notes,
      gone: { command: 'sh', args: ['-c', 'echo $N tokens missing >&2'], env: { N: 2 } },
      unset: { command: slot('NOPE') },
    },
    '--mcp',
  )
  expect(results).toEqual(['Hello you', 'erased'])
  expect(tools.find((tool) => tool.function.name === 'mcp__notes__greet').function.parameters.required).toEqual([
    'name',
  ])
  expect(stderr).toMatch(/gone is left out.*2 tokens missing/)
  expect(stderr).toMatch(/unset is left out: the variable NOPE is not set/)
})

test('no server starts unasked, and a broken file is named', async () => {
  const { results, stderr } = await runWith({ notes })
  expect(results[0]).toMatch(/There is no tool/)
  expect(stderr).toMatch(/pass --mcp/)
  expect((await runWith('{"mcpServers": ', '--mcp')).stderr).toMatch(/\.mcp\.json is left out/)
})

test('over HTTP, headers are sent, and read-only allows only the tools that look', async () => {
  const handler = createMcpHandler(notesServer)
  const tokens = new Set()
  const http = createServer(async (request, response) => {
    const { method, headers } = request
    tokens.add(headers.authorization)
    const body = method === 'POST' ? await buffer(request) : undefined
    const reply = await handler.fetch(new Request(url, { method, headers, body }))
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text())
  })
  await once(http.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void http.close().closeAllConnections())
  const url = `http://127.0.0.1:${http.address().port}/mcp`
  const { results } = await runWith(
    { notes: { type: 'http', url, headers: { authorization: slot('WORD') } } },
    '--mcp',
    '--permissions',
    'read-only',
  )
  expect(results).toEqual(['Hi you', expect.stringContaining('read-only')])
  expect([...tokens]).toEqual(['Hello'])
})
