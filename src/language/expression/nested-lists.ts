// A filter takes a list within a list for one record, whose fields are lists and equal nothing. It would keep or drop
// that list whole, so it is refused. A step with `each` whose items gave lists has such an output.
import { isObject } from '../../base/json.js';
import { Refusal } from './limits.js';
import { analyse, listFilters, type Node, walk } from './tree.js';

/** The tests that read a record's fields, each with the variable that holds the record. In `[…]` that is `$`. */
export function findRecordTests(root: Node): Map<Node, string> {
  const tests = new Map<Node, string>();
  walk(root, undefined, (node) => {
    for (const filter of listFilters(node))
      if (analyse(filter).bareNames.some((name) => !name.startsWith('$'))) tests.set(filter, '');
    const test = node.procedure?.value === 'filter' ? node.arguments?.at(-1) : undefined;
    const record = String(test?.arguments?.[0]?.value);
    if (test?.type !== 'lambda' || !test.body) return;
    if (analyse(test.body).variables.get(record)?.members.size) tests.set(test.body, record);
  });
  return tests;
}

export function refuseListAsRecord(record: unknown): void {
  if (!Array.isArray(record) || !record.some(isObject)) return;
  throw new Refusal(
    'it filters a list of lists, and would keep or drop each of them whole. To filter their records, put `.$` before the filter, as in `$steps.pages.$[paid]`',
  );
}
