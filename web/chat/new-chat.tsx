import { Button, Checkbox, SimpleGrid, Stack, Text } from '@mantine/core'
import { useSessionStorage, useSetState } from '@mantine/hooks'
import type { ReactNode } from 'react'
import { useLocation } from 'wouter'
import { useAction, useApi } from '../api.js'
import { given, HarnessField, ModelField, PathField, ServerField } from '../parts/fields.js'
import { Page, Problem } from '../parts/page.js'
import { useParam } from '../parts/use-param.js'
import type { Mode } from '../pawl.js'
import { MessageBox } from './message-box.js'

export function NewChat(): ReactNode {
  const [, navigate] = useLocation()
  const setup = useApi('GET /api/setup', {}).data
  const [offered = 'standard'] = useParam('harness')
  const [text, setText] = useSessionStorage({ key: 'draft', defaultValue: '', getInitialValueInEffect: false })
  const [form, set] = useSetState({
    harness: offered,
    model: '',
    baseUrl: '',
    folder: '',
    network: true,
    mode: 'workspace-write' as Mode,
  })
  const start = useAction('POST /api/sessions', ({ id }) => {
    setText('')
    navigate(`/sessions/${id}`)
  })

  function submit(): void {
    const { harness, model, baseUrl, folder, ...rest } = form
    const named = { harness: given(harness), model: given(model), baseUrl: given(baseUrl), folder: given(folder) }
    if (!start.isPending) start.mutate({ text, ...named, ...rest })
  }

  return (
    <Page
      title="New chat"
      about="The agent works in a folder on this machine, with the permissions that you choose."
      slim
    >
      <form
        onSubmit={(event) => {
          event.preventDefault()
          submit()
        }}
      >
        <Stack gap="lg">
          <MessageBox
            text={text}
            onText={setText}
            placeholder="What should the agent do?"
            minRows={4}
            mode={form.mode}
            onMode={(mode) => set({ mode })}
          >
            <Button size="xs" type="submit" loading={start.isPending} disabled={!text.trim()}>
              Send
            </Button>
          </MessageBox>
          <Problem error={start.error} />
          {start.isPending && (
            <Text c="dimmed">
              Starting. A local model may first be downloaded, and the terminal shows how far that is.
            </Text>
          )}
          <SimpleGrid cols={{ base: 1, sm: 2 }}>
            <HarnessField
              value={form.harness}
              onChange={(harness) => set({ harness })}
              description={setup?.presets.find(({ name }) => name === form.harness)?.description}
              inputWrapperOrder={['label', 'input', 'description']}
            />
            <PathField
              label="Folder"
              placeholder={setup?.folder}
              value={form.folder}
              onChange={(folder) => set({ folder })}
            />
            <ModelField value={form.model} onChange={(model) => set({ model })} />
            <ServerField value={form.baseUrl} onChange={(baseUrl) => set({ baseUrl })} />
          </SimpleGrid>
          <Checkbox
            label="Its shell and tools may use the network"
            checked={form.network}
            onChange={(event) => set({ network: event.target.checked })}
          />
        </Stack>
      </form>
    </Page>
  )
}
