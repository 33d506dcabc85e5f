import { Button, Group, Paper, Stack, Text, TextInput } from '@mantine/core'
import { type MouseEvent, type ReactNode, useState } from 'react'
import { useAction } from '../api.js'
import { given } from '../parts/fields.js'
import { Problem } from '../parts/page.js'
import type { OpenQuestion } from '../pawl.js'
import { CallInput } from './tool-card.js'

/** It takes no focus, so that a key meant for the message box cannot approve anything. */
export function QuestionCard({ id, question }: { id: string; question: OpenQuestion }): ReactNode {
  const { kind, text, call, choices = [] } = question
  const [words, setWords] = useState('')
  const answer = useAction('POST /api/sessions/:id/answers')
  const send = (reply: { approved?: boolean; text?: string }): void =>
    answer.mutate({ id, question: question.id, text: given(words), ...reply })
  // The second half of a double click could land on the next question.
  const allow = ({ detail }: MouseEvent): unknown => detail < 2 && send({ approved: true })
  const isApproval = kind === 'approve'
  return (
    <Paper className="question" p="sm" mb="xs" role="alert" aria-label={isApproval ? 'Approval' : 'Question'}>
      <Stack gap="xs">
        <Text size="xs" fw={600} c="var(--unsure)">
          {isApproval ? `Your approval is needed${call ? ` for ${call.name}` : ''}` : 'The agent asks'}
        </Text>
        <Text className="plain">{call?.name === 'plan' ? 'Carry out this plan?' : text}</Text>
        {isApproval && call && (
          <div className="fold">
            <CallInput call={call} />
          </div>
        )}
        {choices.length > 0 && (
          <Group gap="xs">
            {[...new Set(choices)].map((choice) => (
              <Button
                key={choice}
                variant="default"
                size="xs"
                title={choice}
                onClick={() => send({ text: given(choice) })}
              >
                {choice}
              </Button>
            ))}
          </Group>
        )}
        <form
          onSubmit={(event) => {
            event.preventDefault()
            send({})
          }}
        >
          <Group gap="xs">
            <TextInput
              flex="1 1 12rem"
              size="xs"
              aria-label={isApproval ? 'A note for the agent' : 'Your answer'}
              placeholder={isApproval ? 'A note for the agent, if you like' : 'Your answer'}
              value={words}
              onChange={(event) => setWords(event.target.value)}
            />
            <Button type="submit" size="xs" variant={isApproval ? 'default' : 'filled'}>
              {isApproval ? 'Deny' : 'Answer'}
            </Button>
            {isApproval && (
              <Button size="xs" onClick={allow}>
                Allow
              </Button>
            )}
          </Group>
        </form>
        <Problem error={answer.error} />
      </Stack>
    </Paper>
  )
}
