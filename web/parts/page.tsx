import { Alert, type AlertProps, Anchor, Center, Group, Loader, Paper, Stack, Tabs, Text, Title } from '@mantine/core'
import { useDocumentTitle } from '@mantine/hooks'
import type { UseQueryResult } from '@tanstack/react-query'
import { ChevronLeft } from 'lucide-react'
import { Component, Fragment, type ReactNode } from 'react'
import { Link, useLocation } from 'wouter'

interface Headed {
  title: string
  about?: ReactNode
  actions?: ReactNode
  children: ReactNode
}

export function BackLink({ href, label }: { href: string; label: string }): ReactNode {
  return (
    <Anchor
      component={Link}
      href={href}
      size="sm"
      c="dimmed"
      display="flex"
      w="fit-content"
      style={{ alignItems: 'center' }}
    >
      <ChevronLeft size={14} /> {label}
    </Anchor>
  )
}

export function Page(
  props: Headed & { back?: { href: string; label: string }; badge?: ReactNode; slim?: boolean },
): ReactNode {
  const { title, about, actions, back, badge, slim, children } = props
  useDocumentTitle(`${title} · Pawl`)
  return (
    <Stack className={slim ? 'page slim' : 'page'} gap="lg">
      <Group component="header" justify="space-between" align="end">
        <Stack gap={2} miw={0} flex="1 1 20rem">
          {back && <BackLink {...back} />}
          <Group gap="sm">
            <Title className="plain">{title}</Title>
            {badge}
          </Group>
          {about && (
            <Text c="dimmed" className="plain">
              {about}
            </Text>
          )}
        </Stack>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  )
}

export function Section({ title, about, actions, children }: Headed): ReactNode {
  return (
    <Stack component="section" gap="xs" aria-label={title} miw={0}>
      <Group justify="space-between" align="end" gap="xs">
        <div style={{ flex: '1 1 12rem' }}>
          <Title order={2}>{title}</Title>
          {about && <Text c="dimmed">{about}</Text>}
        </div>
        {actions}
      </Group>
      {children}
    </Stack>
  )
}

/** Tabs that each have an address under `base`. The first has `base` itself. */
export function PathTabs({
  base,
  tab = '',
  tabs,
}: {
  base: string
  tab?: string
  tabs: Record<string, string>
}): ReactNode {
  const [, navigate] = useLocation()
  return (
    <Tabs value={`/${tab}`} onChange={(to) => navigate(base + (to === '/' ? '' : to))}>
      <Tabs.List>
        {Object.entries(tabs).map(([path, label]) => (
          <Tabs.Tab key={path} value={`/${path}`}>
            {label}
          </Tabs.Tab>
        ))}
      </Tabs.List>
    </Tabs>
  )
}

export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(facts)
        .filter(([, fact]) => fact)
        .map(([name, fact]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{fact}</dd>
          </Fragment>
        ))}
    </dl>
  )
}

export function Empty({ children }: { children: ReactNode }): ReactNode {
  return (
    <Paper p="xl" ta="center" c="dimmed" bg="var(--wash)">
      {children}
    </Paper>
  )
}

export function Waiting(): ReactNode {
  return (
    <Center p="xl">
      <Loader size="sm" aria-label="Loading" />
    </Center>
  )
}

export function Problem({ error, ...props }: { error?: Error | string | null } & AlertProps): ReactNode {
  if (!error) return null
  return (
    <Alert color="red" p="sm" flex="none" {...props}>
      <span className="plain">{typeof error === 'string' ? error : error.message}</span>
    </Alert>
  )
}

/** What was loaded stays in view when asking again fails. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: UseQueryResult<Data>
  children(data: Data): ReactNode
}): ReactNode {
  if (query.data !== undefined) return children(query.data)
  return query.error ? <Problem error={query.error} m="md" /> : <Waiting />
}

/** A file that was edited by hand can break a view. The others must stay in reach. */
export class Boundary extends Component<{ resetOn: string; children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {}

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error }
  }

  override componentDidUpdate({ resetOn }: { resetOn: string }): void {
    if (this.state.error && resetOn !== this.props.resetOn) this.setState({ error: undefined })
  }

  override render(): ReactNode {
    const { error } = this.state
    return error ? <Problem error={error} title="This view could not be drawn" m="md" /> : this.props.children
  }
}
