// Works out where each value of a step came from, and notes each value that the planner made up or worked out.

import { clip, isObject, type Json, type JsonObject } from '../base/json.js';
import { whole } from '../base/patterns.js';
import { quote, quoteKey } from '../language/template.js';
import { isSameValue, listParts, member, type Origin, splitWords } from './origins.js';
import { inferProjection } from './projection.js';

export type Reference = Pick<Origin, 'expression' | 'name'>;
export type Piece = string | Reference;

const SHORTEST_QUOTE = 3;
const quoteValue = (value: Json): string => clip(JSON.stringify(value), 120);

export const markExpression = (expression: string): string => `{% ${expression} %}`;

/** The expression that gives these pieces as one text. */
export function joinedText(pieces: Piece[]): string {
  const operands = pieces.map((piece) => (typeof piece === 'string' ? JSON.stringify(piece) : piece.expression));
  return markExpression(operands.length === 1 ? `$string(${operands[0]})` : operands.join(' & '));
}

export class Flow {
  /** The params and steps whose values go somewhere. */
  readonly used = { params: new Set<string>(), steps: new Set<string>() };
  readonly #notes = new Set<string>();
  readonly #coincidences = new Set<string>();
  readonly #params: Origin[];
  /** The latest step's first. */
  #outputs: Origin[] = [];
  readonly #goalWords: Set<string>;
  readonly #contractWords: Set<string>;

  /** `contract` is the rest of what the user wrote, where a heading or a file's name may stand. */
  constructor(params: JsonObject, goal: string, contract: string) {
    this.#params = Object.entries(params).flatMap(([name, value]) =>
      listParts({ expression: member('$params', name), value, name }),
    );
    this.#goalWords = new Set(splitWords(goal));
    this.#contractWords = new Set(splitWords(contract).filter((word) => !/^\d/.test(word)));
  }

  addOutput(step: string, value: Json): void {
    this.#outputs = [
      ...listParts({ expression: member('$steps', step), value, name: 'value', step }),
      ...this.#outputs,
    ];
  }

  note(text: string): void {
    this.#notes.add(text);
  }

  /** The notes since the last call. */
  takeNotes(): string[] {
    const notes = [...this.#notes];
    this.#notes.clear();
    return notes;
  }

  /** Notes what has been inferred since the last call, is nearly always right, and yet could be chance. */
  noteCoincidences(): void {
    for (const text of this.#coincidences) this.note(text);
    this.#coincidences.clear();
  }

  /** The value as a job's template, in which text stays text. */
  template(value: Json, name = ''): Json {
    const found = this.reference(value, name);
    if (found) return markExpression(found.expression);
    if (Array.isArray(value)) return value.map((item) => this.template(item, name));
    if (isObject(value)) return this.fields(value);
    const pieces = typeof value === 'string' ? this.pieces(value) : [];
    if (pieces.every((piece) => typeof piece === 'string')) {
      this.constant(value);
      return quote(value);
    }
    this.wording(pieces);
    return joinedText(pieces);
  }

  /** A template for each field. */
  fields(map: JsonObject): JsonObject {
    return Object.fromEntries(Object.entries(map).map(([name, part]) => [quoteKey(name), this.template(part, name)]));
  }

  /** Where the whole value came from, if from anywhere. */
  reference(value: Json, name = ''): Reference | undefined {
    // True, false and empty values are often equal by chance, so they match only under the same name.
    const isCommon =
      value === null || typeof value === 'boolean' || value === '' || isSameValue(value, []) || isSameValue(value, {});
    const matches = (origins: Origin[]) =>
      origins.filter(
        (origin) =>
          (!isCommon || origin.name === name) &&
          typeof origin.value === typeof value &&
          isSameValue(origin.value, value),
      );
    const params = matches(this.#params);
    const outputs = params.length > 0 ? [] : matches(this.#outputs);
    if (outputs[0] && typeof value !== 'object' && this.#isInGoal(value)) {
      this.note(
        `${quoteValue(value)} is in the goal, and is kept as a constant, but ${outputs[0].expression} had it too`,
      );
      return undefined;
    }
    if (params.length + outputs.length > 0) return this.#choose([...params, ...outputs], name);
    return Array.isArray(value) ? this.#projection(value) : undefined;
  }

  /** A text cut into its own words and the values that it quotes. `spell` gives other ways to write a value there. */
  pieces(text: string, spell = (value: string): string[] => [value]): Piece[] {
    const list = /\[.*\]/s.exec(text);
    const rows = list && this.#embedded(list[0]);
    if (list && rows) {
      const [before, after] = [text.slice(0, list.index), text.slice(list.index + list[0].length)];
      return [...this.pieces(before, spell), rows, ...this.pieces(after, spell)];
    }
    const quotes = this.#quotable()
      .flatMap((origin) => spell(String(origin.value)).map((spelled) => ({ spelled, origin })))
      .filter(
        ({ spelled, origin }) => origin.step === undefined || spelled === text || spelled.length >= SHORTEST_QUOTE,
      )
      .filter(({ spelled }) => text.includes(spelled))
      .sort((a, b) => b.spelled.length - a.spelled.length);
    if (quotes.length === 0) return text === '' ? [] : [text];
    const pattern = new RegExp(`(${quotes.map(({ spelled }) => whole(spelled)).join('|')})`, 'u');
    return text.split(pattern).flatMap((part, at): Piece[] => {
      if (at % 2 === 0) return part === '' ? [] : [part];
      const origins = quotes.filter(({ spelled }) => spelled === part).map(({ origin }) => origin);
      const params = origins.filter(({ step }) => step === undefined);
      return [this.#choose(params.length > 0 ? params : origins, '')];
    });
  }

  /** Notes a value that the user never wrote. */
  constant(value: Json): void {
    if (value === null || this.#isGiven(String(value))) return;
    this.note(`${quoteValue(value)} is a constant that a model chose or worked out`);
  }

  /** Notes the fixed words of a text, if the user never wrote them. */
  wording(pieces: Piece[]): void {
    if (pieces.every((piece) => typeof piece !== 'string' || this.#isGiven(piece))) return;
    const text = pieces.map((piece) => (typeof piece === 'string' ? piece : '…')).join('');
    this.note(`${quoteValue(text)} is a constant that a model chose or worked out`);
  }

  #isInGoal(value: Json): boolean {
    return splitWords(String(value)).every((word) => this.#goalWords.has(word));
  }

  #isGiven(text: string): boolean {
    return splitWords(text).every((word) => this.#goalWords.has(word) || this.#contractWords.has(word));
  }

  #quotable(): Origin[] {
    const isText = ({ value }: Origin) =>
      (typeof value === 'string' && value.trim() !== '') || typeof value === 'number';
    const params = this.#params.filter(isText);
    const lowered = params.flatMap((param) => {
      const value = String(param.value).toLowerCase();
      return value === String(param.value) ? [] : [{ ...param, value, expression: `$lowercase(${param.expression})` }];
    });

    return [
      ...params,
      ...lowered,
      ...this.#outputs.filter((origin) => isText(origin) && !this.#isInGoal(origin.value)),
    ];
  }

  #embedded(text: string): Reference | undefined {
    let value: Json;
    try {
      value = JSON.parse(text);
    } catch {
      return undefined;
    }
    return this.reference(value);
  }

  #use(origin: Origin): void {
    const { step, expression, value } = origin;
    if (step !== undefined) this.used.steps.add(step);
    else this.used.params.add(expression);
    if (step !== undefined && Array.isArray(value)) {
      this.#coincidences.add(`nothing filters ${expression}; the planner may have had a rule that every row met`);
    }
  }

  /** Prefers an origin with the wanted name, and then one that is not a single record picked from a list. */
  #choose(origins: Origin[], name: string): Origin {
    const named = origins.filter((origin) => origin.name.toLowerCase() === name.toLowerCase());
    const likely = named.length > 0 ? named : origins;
    const chosen = (likely.find(({ choice }) => !choice) ?? likely[0]) as Origin;
    const rival = likely.find(({ expression }) => expression !== chosen.expression);
    if (rival && !chosen.choice) {
      this.note(`${quoteValue(chosen.value)} is taken from ${chosen.expression}, but ${rival.expression} had it too`);
    }
    if (chosen.choice)
      this.note(`the planner chose ${chosen.choice}; this takes that position, not the planner's rule`);
    if (chosen.step === undefined && named.length === 0 && String(chosen.value).length < SHORTEST_QUOTE) {
      this.#coincidences.add(
        `${quoteValue(chosen.value)} is taken from ${chosen.expression}, which it may equal by chance`,
      );
    }
    this.#use(chosen);
    return chosen;
  }

  #projection(value: Json[]): Reference | undefined {
    const [header] = value;
    const hasHeader = Array.isArray(header) && header.every((cell) => typeof cell === 'string');
    const lists = [...this.#outputs, ...this.#params].filter((origin) => Array.isArray(origin.value) && !origin.choice);
    const fixed = (cell: Json): string => this.reference(cell)?.expression ?? JSON.stringify(cell);
    for (const headed of hasHeader ? [false, true] : [false]) {
      for (const list of lists) {
        const found = inferProjection(value.slice(Number(headed)), list, fixed);
        if (!found) continue;
        this.#use(list);
        for (const cell of found.constants) if (!this.reference(cell)) this.constant(cell);
        if (found.guess)
          this.note(`the rows are ${found.guess}; that fits this run, and may not be the planner's rule`);
        if (!headed || !hasHeader) return { expression: found.expression, name: 'rows' };
        this.wording([header.join(', ')]);
        return { expression: `$append([${JSON.stringify(header)}], ${found.expression})`, name: 'rows' };
      }
    }
    return undefined;
  }
}
