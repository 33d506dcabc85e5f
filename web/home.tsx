import { Button, Group, Kbd, Paper, SimpleGrid, Text, Title } from '@mantine/core'
import { Grid3x3, MessageSquare, TrendingUp } from 'lucide-react'
import type { ReactNode } from 'react'
import { Link } from 'wouter'
import { useApi } from './api.js'
import { JobRows } from './jobs/job-list.js'
import { useLaunch } from './jobs/launch-page.js'
import { Page, Problem, Section } from './parts/page.js'

const RECENT_JOBS = 5
const WAYS = [
  {
    href: '/chat',
    Icon: MessageSquare,
    title: 'Work with the agent',
    text: 'Chat in a folder of yours. For any step, see exactly what the model saw.',
  },
  {
    href: '/evals/new',
    Icon: Grid3x3,
    title: 'Measure it',
    text: 'An eval scores harnesses or models on your tasks, and shows where they differ.',
  },
  {
    href: '/campaigns/new',
    Icon: TrendingUp,
    title: 'Improve it',
    text: 'A campaign mines failures, proposes edits, and keeps those that the gate proves.',
  },
]

function Demo(): ReactNode {
  const model = useApi('GET /api/setup', {}).data?.model
  const demo = useLaunch('POST /api/demo')
  return (
    <Paper p="lg" bg="var(--wash)">
      <Title order={2}>See it happen</Title>
      <Text mt={4} maw="44rem">
        In the demo, a small model improves its own harness on your CPU. It needs no key. The first run downloads 3.4
        GB, and then takes up to 15 minutes. You can stop it and resume.
      </Text>
      <Group mt="md" gap="xs">
        <Button loading={demo.isPending} onClick={() => demo.mutate({})}>
          Run the demo
        </Button>
        {model && (
          <Button variant="default" disabled={demo.isPending} onClick={() => demo.mutate({ model })}>
            Run it on {model}
          </Button>
        )}
      </Group>
      <Problem error={demo.error} mt="sm" />
    </Paper>
  )
}

export function Home(): ReactNode {
  const jobs = useApi('GET /api/jobs', {}, { every: 3000 }).data
  return (
    <Page title="An agent harness that improves itself">
      <Text size="md" c="dimmed" maw="46rem" mt={-12}>
        A harness is all that surrounds the model: prompts, examples, tools and limits. Pawl runs one on your tasks,
        learns from its failures, and keeps an edit only when the evidence says that it helps.
      </Text>
      <SimpleGrid cols={{ base: 1, md: 3 }}>
        {WAYS.map(({ href, Icon, title, text }) => (
          <Paper key={href}>
            <Link href={href} className="row-link" style={{ height: '100%', padding: '1.1rem' }}>
              <Icon size={20} color="var(--good)" />
              <Title order={2} my={4}>
                {title}
              </Title>
              <Text c="dimmed">{text}</Text>
            </Link>
          </Paper>
        ))}
      </SimpleGrid>
      {jobs?.[0] && (
        <Section title="Recent evals and campaigns">
          <JobRows jobs={jobs.slice(0, RECENT_JOBS)} />
        </Section>
      )}
      <Demo />
      <Text c="dimmed" size="xs" visibleFrom="sm">
        Keys: <Kbd>N</Kbd> new chat, <Kbd>S</Kbd> sessions, <Kbd>E</Kbd> evals, <Kbd>C</Kbd> campaigns, <Kbd>P</Kbd>{' '}
        plugins.
      </Text>
    </Page>
  )
}
