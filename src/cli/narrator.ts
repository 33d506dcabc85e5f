import type { CampaignEvent } from '../evolve/campaign.js'
import { effectText } from '../evolve/edit/effect.js'
import type { Harness } from '../harness/harness.js'
import { counted } from '../kernel/text.js'
import { verdictText } from '../report/candidate.js'
import { clusterLine } from '../report/clusters.js'
import { lines } from '../report/format.js'
import type { TrialProgress } from './progress.js'
import { note } from './terminal.js'

const CLUSTERS_SHOWN = 6
const TESTS = {
  screen: 'A quick screen on held-in tasks',
  gate: 'The gate',
  removal: 'Does removing it cost anything?',
  judge: 'A judge compares its results',
}

/** Tells a campaign's course on stderr. */
export function narrator(progress: TrialProgress, start: Harness, graded: boolean): (event: CampaignEvent) => void {
  let introduced = 0

  function stage(
    heading: string,
    label: string,
    nameOf: (harness: Harness) => string = () => '',
    total?: number,
  ): void {
    progress.begin(label, total)
    progress.nameOf = ({ spec }) => nameOf(spec.harness)
    note(`\n${heading}`)
  }

  return (event) => {
    switch (event.type) {
      case 'mining':
        return stage(
          `Running ${event.harness.name} on ${counted(event.tasks, graded ? 'held-in task' : 'past task')}`,
          'held-in',
        )
      case 'mined': {
        progress.end()
        const unscored = event.errors > 0 ? `; ${event.errors} got no score` : ''
        return graded ? note(`It passes ${event.passed} and fails ${event.failed}${unscored}.`) : undefined
      }
      case 'proposing':
        return stage(`Round ${event.round}: looking for an edit by the method "${event.method}"`, 'retries')
      case 'clustered':
        return note(lines(...event.clusters.slice(0, CLUSTERS_SHOWN).map((cluster) => `  ${clusterLine(cluster)}`)))
      case 'skipped':
        return note(`No candidate: ${event.reason}.`)
      case 'testing': {
        const { number, hash, edit } = event.candidate
        const [mine, other] = event.by === 'removal' ? ['', ''] : ['candidate', 'incumbent']
        introduced = number
        const heading = `Candidate ${number}: ${edit.summary}\n(${edit.origin})\n${TESTS[event.by]}`
        return stage(heading, event.by, (harness) => (harness.hash === hash ? mine : other))
      }
      case 'judged': {
        const { number, outcome, edit, effect } = event.candidate
        progress.end()
        if (introduced !== number) note(`\nCandidate ${number}: ${edit.summary}`)
        introduced = number
        return note(lines(`${outcome.toUpperCase()}: ${verdictText(event.candidate)}`, effectText(effect)))
      }
      case 'sealing':
        return stage(
          'Scoring the sealed split',
          'sealed',
          (harness) => (harness === start ? 'start ' : 'result'),
          event.trials,
        )
      case 'resampling':
        return stage('Giving the start harness retries at equal cost', 'retries')
    }
  }
}
