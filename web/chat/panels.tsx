// Browser code from plugins. It runs only after approval, in a frame that has no origin, no token and no network.
import { Button, Group, Paper, Stack, Text } from '@mantine/core'
import { useWindowEvent } from '@mantine/hooks'
import { type ReactNode, useEffect, useRef, useState } from 'react'
import { useAction } from '../api.js'
import { Fold } from '../parts/fold.js'
import { Problem } from '../parts/page.js'
import type { OfferedPanel } from '../pawl.js'

const HEIGHTS = { header: 64, sidebar: 240, composer: 64 }
const LONGEST_DRAFT = 200_000

interface Props {
  id: string
  /** All that a panel is told. */
  facts: { steps: number; tokens: number; status: string }
  onDraft(text: string): void
}

function Frame({ panel, facts: { steps, tokens, status }, onDraft }: Props & { panel: OfferedPanel }): ReactNode {
  const frame = useRef<HTMLIFrameElement>(null)
  const [isLoaded, setLoaded] = useState(false)
  useEffect(() => {
    if (isLoaded) frame.current?.contentWindow?.postMessage({ type: 'pawl/session', steps, tokens, status }, '*')
  }, [isLoaded, steps, tokens, status])
  useWindowEvent('message', ({ source, data }) => {
    const isDraft = data?.type === 'pawl/draft' && typeof data.text === 'string'
    if (isDraft && source === frame.current?.contentWindow) onDraft(data.text.slice(0, LONGEST_DRAFT))
  })
  return (
    <iframe
      ref={frame}
      className="panel"
      title={panel.title}
      sandbox="allow-scripts"
      height={HEIGHTS[panel.slot]}
      src={`/panels/${panel.hash}`}
      onLoad={() => setLoaded(true)}
    />
  )
}

function Panel(props: Props & { panel: OfferedPanel }): ReactNode {
  const { title, plugin, hash, html, approved } = props.panel
  const decide = useAction('POST /api/sessions/:id/panels')
  return (
    <Paper component="section" aria-label={title} mb="xs" style={{ overflow: 'hidden' }}>
      <Group justify="space-between" px="xs" py={4} gap={4} wrap="nowrap" bg="var(--wash)">
        <Text size="xs" c="dimmed" truncate>
          {title} · plugin {plugin}
        </Text>
        <Button
          size="compact-xs"
          flex="none"
          variant={approved ? 'subtle' : 'filled'}
          onClick={() => decide.mutate({ id: props.id, hash, approved: !approved })}
        >
          {approved ? 'Hide' : 'Approve'}
        </Button>
      </Group>
      {approved ? (
        <Frame {...props} />
      ) : (
        <Stack gap={6} p="xs">
          <Text size="xs">This panel runs code in a sealed frame. It can fill the message box, and cannot send.</Text>
          <Fold summary="Its code">
            <pre className="code">{html}</pre>
          </Fold>
        </Stack>
      )}
      <Problem error={decide.error} />
    </Paper>
  )
}

export function Slot({
  name,
  panels,
  ...props
}: Props & { name: OfferedPanel['slot']; panels: OfferedPanel[] }): ReactNode {
  const own = new Map(panels.filter(({ slot }) => slot === name).map((panel) => [panel.hash, panel]))
  return [...own.values()].map((panel) => <Panel key={panel.hash} panel={panel} {...props} />)
}
