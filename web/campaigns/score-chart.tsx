import { Group, Paper, Text } from '@mantine/core'
import type { ReactNode } from 'react'
import { CartesianGrid, ComposedChart, ErrorBar, Line, Scatter, XAxis, YAxis } from 'recharts'
import { useLocation } from 'wouter'
import { Section } from '../parts/page.js'
import { StatusDot, toneOf } from '../parts/status.js'
import { type CoursePoint, points } from '../pawl.js'
import { type CampaignView, candidatePath } from './view.js'

type Drawn = CoursePoint & { score: number; reach: [number, number] }

const AXIS = { stroke: 'var(--line)', tick: { fill: 'var(--quiet)', fontSize: 12 }, tickLine: false }
/** With more candidates the words hide each other, and then the numbers and whiskers too. */
const [MOST_WORDED, MOST_LABELLED] = [4, 24]

function Mark({ cx = 0, cy = 0, point, label }: { cx?: number; cy?: number; point: Drawn; label: string }): ReactNode {
  const { number, outcome, by, gain } = point
  const tone = toneOf(outcome)
  return (
    <g cursor="pointer">
      <title>{`Candidate ${number}, ${outcome}: ${points(gain)} points over the start, by the ${by}`}</title>
      <circle
        cx={cx}
        cy={cy}
        r={5.5}
        stroke={tone}
        strokeWidth={2}
        fill={by === 'gate' ? tone : 'var(--mantine-color-body)'}
      />
      {label && (
        <text x={cx - 10} y={cy - 8} textAnchor="end" fontSize={12} fill={tone}>
          {label}
        </text>
      )}
    </g>
  )
}

/** Each candidate where its verdict came, and the incumbent as a line of steps. */
export function ScoreChart({ view: { job, course } }: { view: CampaignView }): ReactNode {
  const [, navigate] = useLocation()
  const { start } = course
  if (start === undefined && course.points.length === 0) return null
  const scoreOf = (gain: number): number => Math.min(1, Math.max(start === undefined ? -1 : 0, (start ?? 0) + gain))
  const drawn = course.points.map((point): Drawn => {
    const score = scoreOf(point.gain)
    return { ...point, score, reach: [score - scoreOf(point.interval[0]), scoreOf(point.interval[1]) - score] }
  })
  const end = Math.max(job.done, ...drawn.map(({ rollouts }) => rollouts))
  const steps = [...course.incumbent, { rollouts: end, gain: course.incumbent.at(-1)?.gain ?? 0 }]
  const line = steps.map(({ rollouts, gain }) => ({ rollouts, score: scoreOf(gain) }))
  const outcomes = [...new Set(drawn.map(({ outcome }) => outcome))]
  const labelled = drawn.length <= MOST_LABELLED
  const labelOf = ({ number, outcome }: Drawn): string =>
    drawn.length <= MOST_WORDED ? `#${number} ${outcome}` : labelled ? `#${number}` : ''
  const about = `${start === undefined ? 'Points over the start harness' : "The start's held-in score, plus the gate's gains"}. Kept gains lean high.`
  const legend = (
    <Group gap="sm" fz="xs" c="dimmed">
      <span>━ incumbent</span>
      {outcomes.map((outcome) => (
        <Group key={outcome} gap={0}>
          <StatusDot status={outcome} /> {outcome}
        </Group>
      ))}
      {drawn.some(({ by }) => by === 'screen') && <span>○ only screened</span>}
    </Group>
  )
  return (
    <Section title="Score over rollouts" about={about} actions={legend}>
      <Paper p="xs" pb={4}>
        <ComposedChart
          responsive
          width="100%"
          height={270}
          margin={{ top: 18, right: 20 }}
          title="Score over rollouts"
          accessibilityLayer={false}
        >
          <CartesianGrid vertical={false} stroke="var(--line)" />
          <XAxis
            {...AXIS}
            niceTicks="snap125"
            type="number"
            dataKey="rollouts"
            domain={[0, end]}
            tickCount={8}
            allowDecimals={false}
          />
          <YAxis
            {...AXIS}
            type="number"
            dataKey="score"
            axisLine={false}
            width={48}
            domain={start === undefined ? ['auto', 'auto'] : [0, 1]}
            tickFormatter={(value: number) =>
              start === undefined ? points(value).replace('.0', '') : `${Math.round(value * 100)}%`
            }
          />
          <Line
            data={line}
            dataKey="score"
            type="stepAfter"
            stroke="var(--mantine-color-text)"
            strokeWidth={2}
            dot={false}
            activeDot={false}
            isAnimationActive={false}
          />
          {outcomes.map((outcome) => (
            <Scatter
              key={outcome}
              data={drawn.filter((point) => point.outcome === outcome)}
              dataKey="score"
              isAnimationActive={false}
              shape={({ cx, cy, payload }) => <Mark cx={cx} cy={cy} point={payload} label={labelOf(payload)} />}
              onClick={({ payload }) => navigate(candidatePath(job.id, payload.number))}
            >
              {labelled && (
                <ErrorBar
                  dataKey="reach"
                  direction="y"
                  width={4}
                  stroke={toneOf(outcome)}
                  strokeWidth={1}
                  isAnimationActive={false}
                />
              )}
            </Scatter>
          ))}
        </ComposedChart>
        <Text size="xs" c="dimmed" ta="center" mt={-8}>
          Rollouts
        </Text>
      </Paper>
    </Section>
  )
}
