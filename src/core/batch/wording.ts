// A batch's figures in words, the same in `byway check` and in the question for its approval.
import { formatUsd } from '../../base/money.js';
import type { Figures } from './figures.js';

const group = (digits: string | number): string =>
  String(digits).replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ','));

const toScaleOf = (sum: string, value: number): string => value.toFixed(Math.min(100, sum.split('.')[1]?.length ?? 0));

export function describeFigures(figures: Figures): string[] {
  const { items, toSend, alreadyDone, unknown, skipped, sums, priceUsd, unpriced, alike } = figures;
  const others = Object.entries({
    'already done': alreadyDone,
    unknown,
    skipped,
  }).flatMap(([what, count]) => (count > 0 ? `${group(count)} ${what}` : []));
  return [
    `To send: ${group(toSend)} of ${group(items)}${others.length > 0 ? ` (${others.join(', ')})` : ''}`,
    ...sums.map(
      ({ field, currency, sum, largest }) =>
        `Sum of ${field}: ${group(sum)}${currency ? ` ${currency}` : ''} (the largest is ${group(toScaleOf(sum, largest))})`,
    ),
    `Price of the requests: ${formatUsd(priceUsd)}${unpriced > 0 ? `, and ${group(unpriced)} of unknown price` : ''}`,
    ...alike.map((text) => `Note: ${text}`),
  ];
}
