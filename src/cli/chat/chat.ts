import type { User } from '../../agent/user.js'
import { messageOf } from '../../kernel/errors.js'
import { type AgentFlags, type Conversation, MODES, prepareConversation } from '../conversation.js'
import { EXIT, type Runtime } from '../runtime.js'
import { endingLine, sessionNarrator, showDelta, showDiff } from '../session-narrator.js'
import { note } from '../terminal.js'
import { Keyboard } from './keyboard.js'

const HELP = `Type while the agent works to steer it. Ctrl-C stops it, and Ctrl-D or /exit leaves.
/plan makes it plan first. /read-only, /workspace-write and /full set what it may change.`

function userAt(keyboard: Keyboard): Pick<User, 'approve' | 'ask'> {
  return {
    async approve({ text, call, signal }) {
      keyboard.show(() => {
        if (call) showDiff(call)
        note(text, 'yellow')
      })
      return /^y(es)?$/i.test((await keyboard.read('[y/N] ', { signal })) ?? '')
    },
    async ask({ text, choices = [], signal }) {
      keyboard.show(() =>
        note([text, ...choices.map((choice, index) => `  ${index + 1}. ${choice}`)].join('\n'), 'yellow'),
      )
      const answer = (await keyboard.read('answer> ', { signal })) ?? ''
      return choices[Number(answer) - 1] ?? answer
    },
  }
}

export async function chat(runtime: Runtime, flags: AgentFlags): Promise<number> {
  const { about, start } = await prepareConversation(runtime, flags, process.cwd())
  note(`Pawl: ${about}, ${flags.plan ? 'plan mode' : flags.permissions}.`)
  note(HELP, 'dim')
  let conversation: Conversation | undefined
  let turn: AbortController | undefined
  /** Typed when no turn could take it. */
  const early: string[] = []
  const keyboard: Keyboard = new Keyboard({
    aside: (text) => conversation?.agent.steer(text) || early.push(text),
    interrupt: () => (turn ? turn.abort() : keyboard.close()),
  })
  const narrate = sessionNarrator()

  async function opened(title: string): Promise<Conversation> {
    conversation ??= await start({
      title,
      user: userAt(keyboard),
      watch: (event) => keyboard.show(() => narrate(event)),
    })
    return conversation
  }

  async function send(text: string): Promise<void> {
    const { agent } = await opened(text)
    turn = new AbortController()
    const signal = AbortSignal.any([turn.signal, runtime.signal])
    const ending = await agent.send(text, { signal, onDelta: (delta) => keyboard.show(() => showDelta(delta)) })
    turn = undefined
    keyboard.show(() => {
      if (ending.error) note(ending.error, 'red')
      note(`${endingLine(ending)}\n`, 'dim')
    })
  }

  async function obey(command: string): Promise<void> {
    const mode = MODES.find((known) => known === command)
    if (!mode) return note(HELP)
    const { setMode } = await opened('')
    await setMode(mode).then(
      () => note(`The mode is now ${mode}.`),
      (error: unknown) => note(messageOf(error), 'red'),
    )
  }

  try {
    for (;;) {
      const text = early.shift() ?? (await keyboard.read('you> ', { signal: runtime.signal, takesTypeAhead: true }))
      const command = /^\/([a-z-]+)$/i.exec(text ?? '')?.[1]?.toLowerCase()
      if (text === undefined || command === 'exit' || command === 'quit') break
      if (command) await obey(command)
      else if (text) await send(text)
    }
  } finally {
    keyboard.close()
    await conversation?.close()
  }
  if (conversation) note(`\nGo on with: pawl --resume ${conversation.session.header.id}`)
  return EXIT.success
}
