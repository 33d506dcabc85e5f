import { useDocumentVisibility } from '@mantine/hooks'
import { EventSourceParserStream } from 'eventsource-parser/stream'
import { useEffect, useRef, useState } from 'react'
import { Refusal, request } from '../api.js'
import type { SessionUpdate } from '../pawl.js'

const RETRY_MS = 1500

/** A session's whole log and what is live in it, kept up to date. */
export function useSession(id: string): { session?: SessionUpdate; error?: Error } {
  const [session, setSession] = useState<SessionUpdate>()
  const [error, setError] = useState<Error>()
  const seen = useRef(0)
  // A browser has six connections to a server, so tabs that nobody looks at give theirs back.
  const isVisible = useDocumentVisibility() === 'visible'

  useEffect(() => {
    if (!isVisible) return
    const left = new AbortController()

    async function listen(): Promise<void> {
      const path = `/api/sessions/${encodeURIComponent(id)}/stream?after=${seen.current}`
      const { body } = await request(path, { signal: left.signal })
      const reader = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()).getReader()
      for (let next = await reader?.read(); next?.value && !left.signal.aborted; next = await reader?.read()) {
        const update: SessionUpdate = JSON.parse(next.value.data)
        seen.current += update.events.length
        setError(undefined)
        setSession((before) => {
          const earlier = before?.events ?? []
          return { ...update, events: update.events.length > 0 ? [...earlier, ...update.events] : earlier }
        })
      }
    }

    async function keepListening(): Promise<void> {
      while (!left.signal.aborted) {
        try {
          await listen()
        } catch (failure) {
          if (!left.signal.aborted) setError(failure as Error)
          if (failure instanceof Refusal) return
        }
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS))
      }
    }

    void keepListening()
    return () => left.abort()
  }, [id, isVisible])

  return { session, error }
}
