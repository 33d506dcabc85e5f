import type { Plugin } from '../kernel/plugin.js'
import { isBuiltInTool } from '../plugins/catalogue.js'
import { dynamicPlugins } from '../plugins/dynamic/manager.js'
import { freshShell } from '../plugins/fresh-shell.js'
import { type Policy, policiesPlugin } from '../plugins/policies.js'
import { skillsInPrompt, skillsOnDemand } from '../plugins/skills.js'
import { type Subagent, subagentsPlugin } from '../plugins/subagents.js'
import type { RunChild } from './children.js'
import { callsTools } from './choices.js'
import { agentsOf, type Document, skillsOf } from './documents.js'
import { type Harness, ISOLATED_FILE, makeHarness, textOf } from './harness.js'

/** A phase prompt is a policy in a file of its own. */
export const PHASES = {
  'prompts/start.md': 'start',
  'prompts/recovery.md': 'tool-error',
  'prompts/finish.md': 'finish',
} as const

function policiesOf(harness: Harness): Record<string, Policy> {
  const phases = Object.entries(PHASES)
    .map(([path, when]): [string, Policy] => [path, { when, say: textOf(harness, path).trim() }])
    .filter(([, { say }]) => say)
  return { ...harness.config.policies, ...Object.fromEntries(phases) }
}

/** It has no tool that its parent lacks, and no sub-agents. */
function childHarness({ config }: Harness, { name, tools: wanted, body }: Document): Harness {
  const builtIn = config.tools?.filter(
    (tool) => !['delegate', 'workflow', 'ralph'].includes(tool) && isBuiltInTool(tool),
  )
  const tools = builtIn?.filter((tool) => wanted?.includes(tool) ?? true)
  const { model, toolDescriptions, shell } = config
  const files = new Map([['system.md', Buffer.from(body)]])
  return makeHarness({ name, config: { tools, model, toolDescriptions, shell }, files, sources: new Map() })
}

/** The plugins that a harness's policies, phase prompts, skills, sub-agents and isolated code come to. */
export function declaredPlugins(harness: Harness, runChild: RunChild): Plugin[] {
  const policies = policiesOf(harness)
  const skills = skillsOf(harness)
  const agents = agentsOf(harness).map(
    (document): Subagent => ({
      ...document,
      run: (task, parent) => runChild(childHarness(harness, document), task, parent),
    }),
  )
  const isolated = [...harness.files.keys()].flatMap((file) => {
    const name = ISOLATED_FILE.exec(file)?.[1]
    return name ? [{ name, file, source: textOf(harness, file) }] : []
  })
  return [
    harness.config.shell === 'fresh' && freshShell,
    skills.length > 0 && (callsTools(harness) ? skillsOnDemand : skillsInPrompt)(skills),
    agents.length > 0 && subagentsPlugin(agents, callsTools(harness)),
    Object.keys(policies).length > 0 && policiesPlugin(policies),
    dynamicPlugins(isolated),
  ].filter((plugin) => plugin !== false)
}
