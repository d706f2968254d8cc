// What `routes discover` found: for each step, the routes that are proven, and why the others fell.
import { formatUsd } from '../../base/money.js';
import { describeMapping } from '../../core/discovery/describe.js';
import type { DiscoveryReport, StepDiscovery, TriedRoute } from '../../drill/discover.js';
import { renderMark } from './steps.js';
import { line, type Style } from './style.js';

const MARKS = { proven: 'ok', unproven: 'waiting', fell: 'failed' } as const;
const OUTCOMES = { proven: 'does the same', unproven: 'gave the same, and needs a person', fell: 'fell' };

/** `saveCommand` is given if nothing was saved. */
export function renderDiscovery(report: DiscoveryReport, style: Style, saveCommand?: string): string {
  const { ok, name, steps, costUsd } = report;
  const hasUnproven = steps.some(({ routes }) => routes.some(({ outcome }) => outcome === 'unproven'));
  const next = [
    ...(ok && saveCommand ? [style.dim('To keep what is proven:'), `  ${style.cyan(saveCommand)}`] : []),
    ...(ok ? [] : ['No route is proven.']),
    ...(!ok && hasUnproven ? ['With `recover: search`, a person is shown the best one when the step fails.'] : []),
    style.dim(`No write was sent. ${costUsd > 0 ? `The reads cost ${formatUsd(costUsd)}.` : 'Nothing was spent.'}`),
  ];
  const sections = [
    [style.bold(line(`Discovery for ${name ?? 'the job'}`))],
    ...steps.map((step) => stepLines(step, style)),
    next,
  ];
  return sections.map((lines) => lines.join('\n')).join('\n\n');
}

function stepLines(step: StepDiscovery, style: Style): string[] {
  const { id, by, skipped, routes } = step;
  const title = `${style.bold(line(id))}  ${line(step.do)}`;
  if (skipped) return [title, style.dim(`  Skipped: ${line(skipped, 600)}`)];
  const none = routes.length === 0 ? ["  No other read on the step's account has its words."] : [];
  return [
    `${title}  ${style.dim(line(`beside ${by}`))}`,
    ...none,
    ...routes.flatMap((route) => routeLines(route, style)),
  ];
}

function routeLines({ route, outcome, mapping, proof, reason, saved }: TriedRoute, style: Style): string[] {
  const details = [
    ...(mapping ? describeMapping(mapping) : []),
    ...(proof?.evidence.map((text) => `Evidence: ${text}`) ?? []),
    ...(reason ? [reason] : []),
    ...(saved ? [`Saved as the learned route ${saved}.`] : []),
  ];
  return [
    `  ${renderMark(MARKS[outcome], style)} ${line(route, 80)}  ${OUTCOMES[outcome]}`,
    ...details.map((text) => `      ${line(text, 600)}`),
  ];
}
