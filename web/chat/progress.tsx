import { Group, Stack, Text, Title } from '@mantine/core'
import { Circle, CircleCheck, CircleDot } from 'lucide-react'
import type { ReactNode } from 'react'
import type { AgentNode, SessionEvent } from '../pawl.js'
import { AgentTree } from './agents.js'

const MARKS = { pending: Circle, in_progress: CircleDot, completed: CircleCheck }

function Part({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <Stack component="section" aria-label={title} gap={6} mb="lg">
      <Title order={3}>{title}</Title>
      {children}
    </Stack>
  )
}

/** The agent's goal, to-dos and sub-agents, as they now stand. */
export function Progress({ events, agents }: { events: readonly SessionEvent[]; agents: AgentNode[] }): ReactNode {
  const goal = events.findLast((event) => event.type === 'goal')?.data
  const items = events.findLast((event) => event.type === 'todo')?.data.items ?? []
  return (
    <>
      {goal && (
        <Part title={goal.status === 'set' ? 'Goal' : `Goal: ${goal.status}`}>
          <Text className="plain">{goal.text}</Text>
        </Part>
      )}
      {items.length > 0 && (
        <Part title="To do">
          {[...items.entries()].map(([place, { text, status }]) => {
            const Mark = MARKS[status]
            return (
              <Group key={place} gap={8} wrap="nowrap" align="start">
                <Mark
                  size={15}
                  role="img"
                  aria-label={status.replace('_', ' ')}
                  color={status === 'pending' ? 'var(--quiet)' : 'var(--good)'}
                  style={{ flex: 'none', marginTop: 3 }}
                />
                <Text className="plain" c={status === 'completed' ? 'dimmed' : undefined}>
                  {text}
                </Text>
              </Group>
            )
          })}
        </Part>
      )}
      {agents.length > 0 && (
        <Part title="Sub-agents">
          <AgentTree agents={agents} />
        </Part>
      )}
    </>
  )
}
