import { Group, Stack, Text } from '@mantine/core'
import type { ReactNode } from 'react'
import { Link } from 'wouter'
import { trialsPath } from '../jobs/paths.js'
import { dotted } from '../parts/figures.js'
import { Fold } from '../parts/fold.js'
import { Empty, Section } from '../parts/page.js'
import { StatusBadge } from '../parts/status.js'
import { counted, type JobSummary, type LoggedCluster } from '../pawl.js'
import { type CampaignView, harnessName } from './view.js'

const OPEN_CLUSTERS = 3

function Cluster({ job, cluster, open }: { job: JobSummary; cluster: LoggedCluster; open: boolean }): ReactNode {
  const { signature, failures, skipped } = cluster
  const { cause, behaviour, mechanism } = signature
  const summary = (
    <>
      <StatusBadge status={skipped ? '' : 'failed'} label={counted(failures.length, 'task')} />
      <Text span flex={1}>
        <b>{cause}</b> · {dotted(behaviour, mechanism !== 'unlabelled' && mechanism)}
      </Text>
      <Text span size="xs" c="dimmed" visibleFrom="sm">
        {skipped}
      </Text>
    </>
  )
  return (
    <Fold summary={summary} open={open}>
      {failures.map(({ task, session, failures: [why] }) => (
        <Link
          key={session}
          className="row-link"
          style={{ paddingBlock: '0.4rem' }}
          href={trialsPath(job, task, session)}
        >
          <Group wrap="nowrap">
            <Text w="min(12rem, 40%)" flex="none" truncate>
              {task}
            </Text>
            <Text c="dimmed" truncate>
              {why}
            </Text>
          </Group>
        </Link>
      ))}
    </Fold>
  )
}

export function Clusters({ view }: { view: CampaignView }): ReactNode {
  const { job, clusters } = view
  if (!job.command)
    return (
      <Empty>
        This campaign has no log of its trials. Run its command again, which costs no trial, and it has one.
      </Empty>
    )
  if (clusters.length === 0) return <Empty>No failures have been mined.</Empty>
  return (
    <Stack gap="xl">
      {clusters.map(({ harness, clusters: found }) => (
        <Section
          key={harness}
          title={`Failures of ${harnessName(view, harness)}`}
          about={
            found.length > 0
              ? 'Held-in trials, grouped by what the verifier found and what the agent did.'
              : 'No held-in task failed.'
          }
        >
          {found.map((cluster, index) => (
            <Cluster key={cluster.name} job={job} cluster={cluster} open={index < OPEN_CLUSTERS} />
          ))}
        </Section>
      ))}
    </Stack>
  )
}
