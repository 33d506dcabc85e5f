import { existsSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { fillTemplate, readPrompt } from '../agent/prompt.js'
import { messageOf } from '../kernel/errors.js'
import { decodeText } from '../kernel/files.js'
import { parseDescribed } from '../kernel/front-matter.js'
import type { Context, Plugin } from '../kernel/plugin.js'
import { counted, oneLine } from '../kernel/text.js'
import { confinedFiles } from '../sandbox/files.js'
import { hostDisk } from '../sandbox/host/disk.js'
import type { Files } from '../sandbox/workspace.js'

const INSTRUCTIONS = /^(?:agents|claude)\.md$/i
const SKILL_FOLDERS = ['.agents/skills', '.claude/skills']
const MAX_CHARACTERS = 40_000
const MAX_DESCRIPTION = 1024
const MOST_SKILLS = 200

/** From the top of the git repository down to this folder. Outside one, just the folder. */
function foldersDownTo(folder: string): string[] {
  const chain = [folder]
  for (let top = folder; !existsSync(join(top, '.git')); chain.unshift(top)) {
    if (top === dirname(top)) return [folder]
    top = dirname(top)
  }
  return chain
}

async function readText(files: Files, path: string): Promise<string> {
  return decodeText(await files.read(path), 'It').replace(/\r\n?/g, '\n')
}

async function orWarn({ session }: Context, name: string, read: () => Promise<string>): Promise<string> {
  return read().catch((error: unknown) => {
    session.append({ type: 'warning', data: { text: `${name} is left out. ${messageOf(error)}` } })
    return ''
  })
}

async function instructions(ctx: Context): Promise<string[]> {
  const { root, files: own } = ctx.workspace
  const inUsersFolder = ctx.session.header.folder !== undefined
  const folders = inUsersFolder ? foldersDownTo(root) : [root]
  const [top = root] = folders
  const files = inUsersFolder ? confinedFiles({ disk: hostDisk(top, top), root: top, hidden: [] }) : own
  // By text, since one file is often a link to the other.
  const names = new Map<string, string>()
  for (const folder of folders) {
    for (const entry of (await files.list(folder)).filter(({ name }) => INSTRUCTIONS.test(name))) {
      const name = relative(root, join(folder, entry.name))
      const text = await orWarn(ctx, name, async () => {
        const whole = await readText(files, join(folder, entry.name))
        if (whole.length > MAX_CHARACTERS) throw new Error(`It is over ${counted(MAX_CHARACTERS, 'character')}.`)
        return whole.trim()
      })
      if (text && !names.has(text)) names.set(text, name)
    }
  }
  return [...names].map(([text, name]) => fillTemplate(readPrompt('project-instructions'), { name, text }))
}

async function skills(ctx: Context): Promise<string[]> {
  const { files } = ctx.workspace
  const entriesOf = async (path: string): Promise<string[]> =>
    (await files.list(path).catch(() => [])).map(({ name }) => name)
  const found = new Map<string, string>()
  for (const folder of SKILL_FOLDERS) {
    for (const name of (await entriesOf(folder)).slice(0, MOST_SKILLS)) {
      const file = (await entriesOf(`${folder}/${name}`)).find((entry) => /^skill\.md$/i.test(entry))
      if (!file || found.has(name)) continue
      const path = `${folder}/${name}/${file}`
      const about = await orWarn(ctx, path, async () => parseDescribed(await readText(files, path), path).description)
      if (about) found.set(name, `- ${path}: ${oneLine(about, MAX_DESCRIPTION)}`)
    }
  }
  return found.size > 0 ? [fillTemplate(readPrompt('project-skills'), { skills: [...found.values()].join('\n') })] : []
}

/** Puts AGENTS.md, CLAUDE.md and a list of the project's skills in the prompt. Once, so that it stays cacheable. */
export const projectInstructions: Plugin = {
  name: 'project-instructions',
  inject: ['prompt', 'workspace', 'session'],
  async apply(ctx) {
    const parts = [...(await instructions(ctx)), ...(await skills(ctx))]
    ctx.prompt.add({ name: 'project-instructions', order: 200, text: parts.join('\n\n') })
  },
}
