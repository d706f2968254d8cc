// Gives expressions the values as they were before redaction, and stops one that reads a text which is not known.

import { isObject, type Json, type JsonObject } from '../base/json.js';
import { holdsMark } from '../base/redact.js';
import type { Blob } from '../core/ledger/contract.js';
import { getOutput } from '../core/ledger/results.js';
import { currentStep, type JobState, type StepState } from '../core/ledger/state.js';
import { findStored } from '../core/ledger/stored-outputs.js';
import { findUndoneWrite } from '../core/ledger/undone.js';
import { loadOutput } from '../core/steps/outputs.js';
import { appliedSteps, createStoredScope, membersRead } from '../core/steps/scope.js';
import type { FileReader, Scope, View, World } from '../core/world.js';
import { type ExpressionError, expressionError, readsText, type Vars } from '../language/expression/evaluate.js';
import { expressionsIn } from '../language/template.js';
import { type Originals, type Restored, rewriteTexts, UNKNOWN, withUnknowns } from './originals.js';

export interface RedactionContext {
  state: JobState;
  world: FileReader;
  originals: Originals;
}

/** The values as the ledger holds them, with secrets removed. */
export function createStoredView({ state, world, originals }: RedactionContext, step?: string): View {
  return {
    result: (value) => originals.redact(value),
    readFile: (artifact) => world.readFile(artifact),
    readOutputs: world.readOutputs,
    scope: (made) => createStoredScope(state, world, step, made),
  };
}

function nameAccounts(accounts: Iterable<string>): string {
  return `the account ${[...new Set(accounts)].join(' or ')}`;
}

export function describeChangedValue(accounts: Iterable<string>): string {
  return `it uses a value from which the secret of ${nameAccounts(accounts)} was removed. If that secret is also an ordinary word, give the account a longer one`;
}

/** The values as they were before redaction, as far as this driver has them. */
export class UnredactedView implements View {
  /** The accounts whose secrets are in what was looked at. While it is empty, this view equals the stored one. */
  readonly accounts = new Set<string>();
  /** Why an expression was stopped, if one was. */
  refusal: ExpressionError | undefined;
  readonly #results: Json[] = [];

  /** With no `step`, it is the view of the job itself. */
  constructor(
    private readonly redaction: RedactionContext,
    private readonly step?: string,
  ) {}

  result(value: Json): Json {
    const seen = this.#reveal(value);
    this.#results.push(seen);
    return seen;
  }

  async readFile(artifact: Blob): ReturnType<World['readFile']> {
    const redacted = await this.redaction.world.readFile(artifact);
    const read = this.redaction.originals.redactor.original(redacted);
    return read === redacted ? read : (withUnknowns(this.#reveal(read as Json)) as typeof read);
  }

  readonly readOutputs: World['readOutputs'] = (blobs) => this.redaction.world.readOutputs(blobs);

  scope(made?: Blob[]): Scope {
    return {
      vars: async (sources, more) => {
        let vars = await this.#restoreVars(sources, more, made);
        for (const source of this.accounts.size > 0 ? sources : []) {
          if (!(await readsText(source, vars, UNKNOWN))) continue;
          vars = this.#resolveUnknowns(vars);
          if (!(await readsText(source, vars, UNKNOWN))) continue;
          this.refusal = expressionError(source, describeChangedValue(this.accounts));
          throw this.refusal;
        }
        return vars;
      },
    };
  }

  /** Records whose secrets are in a value, and gives the value. */
  track({ value, accounts }: Restored): Json {
    for (const account of accounts) this.accounts.add(account);
    return value;
  }

  #reveal(value: Json): Json {
    const { originals } = this.redaction;
    if (originals.redactor.value(value) === value) return value;
    return this.track({ value: originals.hideLongSecrets(value), accounts: originals.redactor.accountsIn(value) });
  }

  async #restoreVars(sources: readonly string[], more?: Vars, made?: Blob[]): Promise<Vars> {
    const { state, originals } = this.redaction;
    const { step = '' } = this;
    const vars = await createStoredScope(state, this, this.step, made).vars(sources, more);
    if (isObject(vars.steps)) {
      const outputs = Object.entries(vars.steps).map(([id, output]) => [
        id,
        this.track(originals.restoreOutput(id, output)),
      ]);
      vars.steps = Object.fromEntries(outputs);
    }
    if (Array.isArray(vars.writes)) {
      const writes = vars.writes as JsonObject[];
      vars.writes = appliedSteps(state).map(({ id }, index) => ({
        ...writes[index],
        output: this.track(originals.restoreResult(id, 'output', writes[index]?.output ?? null)),
      }));
    }
    const write = findUndoneWrite(state, step);
    if (
      write &&
      vars.output !== undefined &&
      membersRead(sources, 'output') &&
      (await this.#isOutputOf(write, vars.output))
    )
      vars.output = this.track(originals.restoreResult(write.id, 'output', vars.output));
    if (vars.response !== undefined)
      vars.response = this.track(originals.restoreResult(step, 'response', vars.response));
    if (vars.item !== undefined && holdsMark(vars.item)) {
      // The item's secrets are those of what its list was made from.
      const { each = [] } = currentStep(state) ?? {};
      await this.#restoreVars(typeof each === 'string' ? [each] : expressionsIn(each), { item: undefined });
      if (this.accounts.size > 0) vars.item = originals.restore(write?.id ?? step, 'item', vars.item);
    }
    return vars;
  }

  async #isOutputOf(write: StepState, value: Json): Promise<boolean> {
    const { state, world } = this.redaction;
    const output = getOutput(write);
    if (!findStored(state, output)) return value === output;
    return JSON.stringify(value) === JSON.stringify(await loadOutput(state, world, output));
  }

  /** Replaces an unknown text with the text in this attempt's own result that is the same once redacted. */
  #resolveUnknowns(vars: Vars): Vars {
    if (this.#results.length === 0) return vars;
    const byRedacted = new Map<Json, string>();
    rewriteTexts(this.#results, (text) => {
      if (!holdsMark(text)) byRedacted.set(withUnknowns(this.redaction.originals.redact(text)), text);
      return text;
    });
    return rewriteTexts(vars as Json, (text) => byRedacted.get(text) ?? text) as Vars;
  }
}

/** A message can quote a piece of a secret, which redaction would miss. So the stored values' problems are reported. */
export function chooseProblems(view: UnredactedView, overStored: object | { problems: string[] }): string[] {
  if (view.refusal) return [view.refusal.message];
  return 'problems' in overStored ? overStored.problems : [describeFailedTest(view)];
}

export function describeFailedTest({ accounts }: UnredactedView): string {
  return `it fails a test of a value that holds the secret of ${nameAccounts(accounts)}`;
}
