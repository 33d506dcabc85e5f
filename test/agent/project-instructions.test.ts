import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { testAgent } from '../support/agent.js'
import { on, project, systemOf } from '../support/cli.js'
import { scratch } from '../support/machine.js'
import { modelServer } from '../support/model-server.js'

async function runIn(files, links = {}) {
  const { pawl, folder } = project(files)
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, name))
  const server = await modelServer(() => 'done')
  const { code, stderr } = await pawl('run', 'go', on(server), '--sandbox', 'virtual')
  expect(code).toBe(0)
  return { system: systemOf(server.requests[0]), stderr }
}

test('standard reads AGENTS.md and CLAUDE.md, however they were saved', async () => {
  const { system } = await runIn({ 'AGENTS.md': '\ufeffUse tabs.\r\nTest first.\r\n', 'Claude.md': 'No emoji.' })
  expect(system).toMatch(/from AGENTS.md:\n\nUse tabs.\nTest first.\n\n.* from Claude.md:\n\nNo emoji.$/)
})

test('one that links to the other is given once', async () => {
  const { system } = await runIn({ 'AGENTS.md': 'Use tabs.' }, { 'CLAUDE.md': 'AGENTS.md' })
  expect(system.match(/Use tabs/g)).toHaveLength(1)
})

test('one that is too long, or links out of the folder, is left out with a warning', async () => {
  const outside = join(scratch({ secret: 'hidden words' }), 'secret')
  const { system, stderr } = await runIn({ 'AGENTS.md': 'long words'.repeat(5000) }, { 'CLAUDE.md': outside })
  expect(system).not.toMatch(/(long|hidden) words/)
  expect(stderr).toMatch(/AGENTS.md is left out. It is over 40,000 characters.*CLAUDE.md .* outside the workspace/s)
})

test('they are gathered from the top of the repository down, and no higher', async () => {
  const top = scratch({
    'AGENTS.md': 'above',
    'repo/.git/HEAD': '',
    'repo/AGENTS.md': 'root words',
    'repo/app/AGENTS.md': 'app words',
  })
  const { server, send } = await testAgent({ 'harness.yaml': 'extends: standard' }, [], {
    place: { folder: join(top, 'repo/app') },
  })
  await send('go')
  expect(systemOf(server.requests[0])).toMatch(/from \.\.\/AGENTS.md:\n\nroot words.*app words$/s)
  expect(systemOf(server.requests[0])).not.toContain('above')
})

test("the project's skills are named with their descriptions, and a broken one is left out", async () => {
  const { system, stderr } = await runIn({
    '.agents/skills/release/SKILL.md':
      '---\r\nname: release\r\ndescription: Use when: releasing.\r\n---\r\nLong steps.',
    '.claude/skills/broken/SKILL.md': '---\ndescription: [\n---\n',
  })
  expect(system).toMatch(/\n- .agents\/skills\/release\/SKILL.md: Use when: releasing.$/)
  expect(stderr).toContain('broken/SKILL.md is left out')
})
