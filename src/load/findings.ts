// Gathers what is wrong with a job or a catalog that its schema cannot tell.
import { messageOf } from '../base/errors.js';
import { isHostEntry } from '../base/hosts.js';
import { clip, type Json } from '../base/json.js';
import { eachText, type Path } from '../base/place.js';
import { isExpression, type Reads, readsOf } from '../language/expression/evaluate.js';
import { findShapeProblem } from '../language/shape/shape.js';
import { SHOWN_PROBLEMS } from './document.js';
import { nearest, type Problem } from './schema-problems.js';
import { findUnfilled, suggestExpression } from './unfilled.js';

/** What an expression may read. */
export interface VisibleVariables {
  variables: readonly string[];
  hasRecord?: boolean;
  /** Looks at the members that it reads, such as `$steps.a`. */
  members?(reads: Reads, path: Path, source: string): void;
}

const STEP_STATUSES: unknown[] = ['succeeded', 'failed', 'skipped'];

/** Paths are given from `above`, the step or route that is being checked. */
export class Findings {
  constructor(
    readonly problems: Problem[] = [],
    private readonly above: Path = [],
  ) {}

  get isFull(): boolean {
    return this.problems.length >= SHOWN_PROBLEMS;
  }

  within(...path: Path): Findings {
    return new Findings(this.problems, [...this.above, ...path]);
  }

  add(path: Path, cause: string): void {
    if (!this.isFull) this.problems.push({ path: [...this.above, ...path], cause });
  }

  unknown(path: Path, what: string, name: string, known: Iterable<string>): void {
    if (!this.isFull) this.add(path, `unknown ${what} "${clip(name, 100)}"${nearest(name, known)}`);
  }

  /** Checks that each of `names`, a name or a list of them, is an account. */
  accounts(path: Path, names: unknown, accounts: object): void {
    eachText(names, path, (name, at) => {
      if (!this.isFull && !Object.hasOwn(accounts, name)) this.unknown(at, 'account', name, Object.keys(accounts));
    });
  }

  hosts(path: Path, entries: string[] | undefined): void {
    eachText(entries, path, (entry, at) => {
      if (!isHostEntry(entry)) this.add(at, 'expected host, host:port, *.host or http://host, with no path');
    });
  }

  async shape(path: Path, shape: Json | undefined): Promise<boolean> {
    const fault = shape === undefined ? undefined : await findShapeProblem(shape, path);
    if (fault) this.add(fault.path, fault.cause);
    return !fault;
  }

  /** Every text within `sources` is an expression. */
  expressions(path: Path, sources: unknown, visible: VisibleVariables): void {
    eachText(sources, path, (source, at) => this.expression(at, source, visible));
  }

  /** In a template, only a text that is wholly `{% … %}` is an expression. */
  template(path: Path, template: unknown, visible: VisibleVariables): void {
    eachText(template, path, (text, at) => {
      if (isExpression(text)) this.expression(at, text, visible);
      else if (findUnfilled(text))
        this.add(at, `nothing is filled in within a longer text; write ${suggestExpression(text)}`);
    });
  }

  private expression(path: Path, source: string, { variables, hasRecord, members }: VisibleVariables): void {
    if (this.isFull) return;
    let reads: Reads;
    try {
      reads = readsOf(source);
    } catch (error) {
      const hint = /==|&&|\|\|/.test(source) ? '; JSONata writes ==, && and || as `=`, `and` and `or`' : '';
      this.add(path, `bad expression ${messageOf(error)}${hint}`);
      return;
    }
    const known = variables.map((name) => `$${name}`);
    for (const name of reads.variables.keys()) {
      if (variables.includes(name)) continue;
      this.add(path, `unknown variable $${name}${nearest(`$${name}`, known)} (here there are ${known.join(', ')})`);
    }
    for (const name of hasRecord ? [] : reads.bareNames) {
      const hint = variables.includes(name) ? `write $${name}` : `start from ${known.join(', ')}, or quote a text`;
      this.add(path, `the bare name "${name}" has no record here; ${hint}`);
    }
    for (const word of reads.statuses.filter((one) => !STEP_STATUSES.includes(one))) {
      this.add(
        path,
        `a step's $status is 'succeeded', 'failed' or 'skipped', and never ${clip(JSON.stringify(word), 100)}`,
      );
    }
    members?.(reads, path, source);
  }
}
