/** Text made safe inside HTML or XML, as content or as a quoted attribute. */
export function escapeMarkup(text: string): string {
  return text
    .replace(/[^\P{Cc}\n\t]|[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`)
}

/** Markup that is ready to use. Anything else that goes into a `markup` template is escaped. */
export class Markup {
  constructor(readonly source: string) {}
}

type Part = Markup | string | number | false | undefined | Part[]

function render(part: Part): string {
  if (part instanceof Markup) return part.source
  if (Array.isArray(part)) return part.map(render).join('')
  return part === false || part === undefined ? '' : escapeMarkup(String(part))
}

export function markup(literals: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(literals.map((literal, index) => literal + render(parts[index])).join(''))
}

/** Text that stays text on one line of Markdown, in a table too, and mentions nobody in a pull request. */
export function escapeMarkdown(text: string): string {
  return text
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .replace(/[\\`*_[\]<>|~&#$!]/g, '\\$&')
    .replaceAll('@', '@\u200b')
}
