import { ChevronRight } from 'lucide-react'
import { type ReactNode, useState } from 'react'

interface Props {
  summary: ReactNode
  /** Holds until the user opens or closes it. */
  open?: boolean
  children: ReactNode
}

/** A card that opens. What it hides is not drawn. */
export function Fold({ summary, open = false, children }: Props): ReactNode {
  const [chosen, setChosen] = useState<boolean>()
  const isOpen = chosen ?? open
  return (
    <details
      className="fold"
      open={isOpen}
      onToggle={(event) =>
        event.target === event.currentTarget && event.currentTarget.open !== isOpen && setChosen(!isOpen)
      }
    >
      <summary>
        <ChevronRight size={14} />
        {summary}
      </summary>
      {isOpen && children}
    </details>
  )
}
