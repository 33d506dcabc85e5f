import { Typography } from '@mantine/core'
import { memo, type ReactNode } from 'react'
import ReactMarkdown, { type Components } from 'react-markdown'
import remarkGfm from 'remark-gfm'

function Outward({ href, children }: { href?: string; children?: ReactNode }): ReactNode {
  if (!/^https?:\/\//i.test(href ?? '')) return children
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  )
}

/** Loading an image would send its address, and whatever the model put in that, to a stranger. */
const COMPONENTS: Components = {
  a: Outward,
  img: ({ src, alt }) => <Outward href={String(src)}>[image: {alt || String(src)}]</Outward>,
}
const PLUGINS = [remarkGfm]
/** The parser takes far more than linear time on some texts. */
const LONGEST = 50_000
const DEEP_NESTING = /^[ \t>*+\-\d.)]{200}/m

/** HTML in it is shown as the text that it is. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  if (text.length > LONGEST || DEEP_NESTING.test(text)) return <p className="plain">{text}</p>
  return (
    <Typography className="markdown">
      <div>
        <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
          {text}
        </ReactMarkdown>
      </div>
    </Typography>
  )
})
