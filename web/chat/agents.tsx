import { Group, Text } from '@mantine/core'
import { createContext, type ReactNode } from 'react'
import { Link } from 'wouter'
import { useApi } from '../api.js'
import { dotted, tokensText } from '../parts/figures.js'
import { StatusDot } from '../parts/status.js'
import { type AgentNode, counted, type SessionEvent } from '../pawl.js'

/** The sub-agents of the session that is shown. */
export const Agents = createContext<AgentNode[]>([])

export function useAgents(id: string, events: readonly SessionEvent[], isRunning: boolean): AgentNode[] {
  const ended = events.filter(({ type }) => type === 'agent/end').length
  const started = events.filter(({ type }) => type === 'agent/start').length
  const asking = { enabled: started > 0, on: started + ended, every: isRunning && started > ended && 1000 }
  return useApi('GET /api/sessions/:id/agents', { id }, asking).data ?? []
}

function Branch({ agent }: { agent: AgentNode }): ReactNode {
  const { session, name, task, status, steps, tokens, children } = agent
  return (
    <li>
      <Link href={`/sessions/${session}`} className="row-link">
        <Group gap={6} wrap="nowrap">
          <StatusDot status={status} />
          <Text truncate>
            <b>{name}</b> {task}
          </Text>
        </Group>
        <Text size="xs" c="dimmed" pl={22}>
          {dotted(status, counted(steps, 'step'), tokensText(tokens))}
        </Text>
      </Link>
      {children.length > 0 && <AgentTree agents={children} />}
    </li>
  )
}

export function AgentTree({ agents }: { agents: AgentNode[] }): ReactNode {
  return (
    <ul className="tree">
      {agents.map((agent) => (
        <Branch key={agent.session} agent={agent} />
      ))}
    </ul>
  )
}
