// The desktop sub-agent's actions. They are plain tools, so that any model that can see will do.
import * as z from 'zod';
import { messageOf } from '../../base/errors.js';
import { canonical, type Json, jsonSchema, own, sha256 } from '../../base/json.js';
import type { AttemptRequest } from '../../engine/transport.js';
import { FileProblem } from '../../files/formats.js';
import { decodeBody } from '../../replies/body.js';
import type { Action as DesktopAction } from '../../transports/desktop/action.js';
import { DesktopError, NoSandbox } from '../../transports/desktop/error.js';
import { SCREEN } from '../../transports/desktop/schema.js';
import type { DesktopSession } from '../../transports/desktop/session.js';
import { desktopRecipeTransport, inNewDesktop } from '../../transports/desktop/transport.js';
import { buildDesktopRecipe, runsScript } from '../learning/desktop-recipe.js';
import type { Generalizer } from '../learning/generalizer.js';
import type { RecordingSandboxSession } from '../learning/lesson.js';
import { type Action, action, type ToolOutcome, type View } from '../sub-agent/sandbox.js';
import { COMMON_RULES } from '../sub-agent/task.js';
import type { Sandbox } from '../transport.js';

const RUN_SECONDS = 120;
const MAX_WAIT_SECONDS = 60;

const SYSTEM = `You carry out one task on a new Linux desktop of ${SCREEN.width}x${SCREEN.height} pixels, with LibreOffice Calc and Writer (soffice), xterm and pcmanfm. It has no network.
${COMMON_RULES}
- After your actions you are shown the windows, the files, and a screenshot if the screen has changed.
- Programs start in the task's folder, $BYWAY_FILES. Only files in it are kept; use plain names.
- Unless the task says to use a window (naming a program does not), prefer run to the screen, and keys to the mouse. Call programs directly, not through a shell: what you do is recorded and replayed another day, which works only without scripts and the mouse.
- To make a spreadsheet: write_csv, then run ["soffice","--headless","--convert-to","ods","NAME.csv"]. soffice exits 0 even when it fails, so look that the file is there. A CSV cell that starts with = stays text: for a formula, leave the cell empty, open the file in Calc, type it there and press ctrl+s.
- To make a document: write_file NAME.txt, or NAME.html for headings, lists and tables (plain tags, no styles), then run ["soffice","--headless","--convert-to","docx","NAME.html"]; likewise "odt" or "pdf".
- Byway opens and checks the files itself once you finish, so you need not unpack them.
- Your last read is what your last run printed, unless you have acted since.`;

const x = z.int().min(0).lt(SCREEN.width);
const y = z.int().min(0).lt(SCREEN.height);
const argv = z.array(z.coerce.string()).min(1).describe('The program and its arguments. No shell is involved.');
const BUTTONS = { left: 'click', right: 'rightClick', double: 'doubleClick' } as const;

class DesktopSandbox implements RecordingSandboxSession {
  readonly system = SYSTEM;
  readonly actions: Action[];
  /** The actions that worked. */
  private readonly moves: DesktopAction[] = [];
  private body: Json | undefined;
  /** The files that were there before it did anything. */
  private firstFiles: string[] | undefined;

  constructor(
    private readonly session: DesktopSession,
    private readonly request: AttemptRequest,
  ) {
    this.actions = [...this.defineFileActions(), ...this.defineScreenActions()];
  }

  async look(): Promise<View> {
    const windows = await this.session.windows();
    const present = await this.session.files();
    this.firstFiles ??= present.map(({ name }) => name);
    const files = present.map(({ name, bytes }) => `${name} (${bytes} bytes)`).sort();
    const titles = windows.map(({ title, active }) => `${JSON.stringify(title)}${active ? ' (has the keys)' : ''}`);
    const text = `Windows: ${titles.join(', ') || 'none'}\nFiles: ${files.join(', ') || 'none'}`;
    const png = windows.length > 0 ? await this.session.screenshot() : undefined;
    return { text, png, fingerprint: sha256(text) + sha256(png ?? '') };
  }

  recipe = (generalizer: Generalizer) => buildDesktopRecipe(this.moves, generalizer, this.firstFiles ?? []);
  lastRead = (): Json | undefined => this.body;
  /** With no network, nothing outside the job can change. */
  doubt = async () => undefined;
  mayHaveApplied = (): boolean => false;
  /** The transport adds the windows. */
  seen = async () => ({});

  /** In a step that asks only for files, what a program printed last is not the step's output. */
  mayHaveReadOwnWords(): boolean {
    const { contract, input } = this.request;
    const given = new Set(Object.values(input).map((value) => canonical(value)));
    const isOwn = ({ run, launch, type, writeFile, writeCsv }: DesktopAction): boolean => {
      const written = type ?? writeFile?.content ?? writeCsv?.rows;
      return written === undefined ? runsScript(run ?? launch ?? []) : !given.has(canonical(written));
    };
    return (contract.output !== undefined || contract.files.length === 0) && this.moves.some(isOwn);
  }

  private defineFileActions(): Action[] {
    const table = {
      name: z.string(),
      rows: z.array(jsonSchema).optional().describe('A list of rows, each a list of cells; the header first'),
      input: z.string().optional().describe("In place of rows: the name of one of the task's lists, to write as it is"),
    };
    return [
      action('run', 'files', 'Runs a program to its end, and gives what it printed.', { argv }, ({ argv: run }) =>
        this.act({ run, timeoutSeconds: RUN_SECONDS }),
      ),
      action('write_file', 'files', 'Writes a text file.', { name: z.string(), content: z.string() }, (writeFile) =>
        this.act({ writeFile }),
      ),
      action(
        'write_csv',
        'files',
        `Writes a CSV file.${this.describeLists()}`,
        table,
        async ({ name, rows, input = '' }) => {
          const given = rows ?? own(this.request.input, input);
          return Array.isArray(given)
            ? this.act({ writeCsv: { name, rows: given } })
            : { error: 'Give rows, or the name of a list.' };
        },
      ),
    ];
  }

  private describeLists(): string {
    const names = Object.entries(this.request.input).flatMap(([name, value]) => (Array.isArray(value) ? [name] : []));
    return names.length > 0
      ? ` The task's lists are named ${names.join(', ')}; records get their keys as a header.`
      : '';
  }

  private defineScreenActions(): Action[] {
    const button = z.enum(['left', 'right', 'double']).default('left');
    const wheel = {
      x,
      y,
      direction: z.enum(['up', 'down', 'left', 'right']),
      amount: z.int().min(1).max(100).default(3),
    };
    return [
      action('launch', 'screen', 'Starts a program and leaves it running.', { argv }, ({ argv: launch }) =>
        this.act({ launch }),
      ),
      action(
        'wait_window',
        'screen',
        'Waits for a window whose title holds this.',
        { title: z.string().min(1) },
        ({ title }) => this.act({ waitWindow: title }),
      ),
      action(
        'key',
        'screen',
        'Presses keys, such as "ctrl+s" or "Tab Return".',
        { keys: z.string().min(1) },
        ({ keys }) => this.act({ key: keys }),
      ),
      action(
        'type',
        'screen',
        String.raw`Types text. \t is Tab and \n is Return. In Calc, a leading ' keeps 007 or =x as text.`,
        { text: z.string() },
        ({ text }) => this.act({ type: text }),
      ),
      action('click', 'screen', 'Clicks.', { x, y, button }, (at) => this.act({ [BUTTONS[at.button]]: [at.x, at.y] })),
      action('mouse_down', 'screen', 'Presses the left button and holds it.', { x, y }, (at) =>
        this.act({ mouseDown: [at.x, at.y] }),
      ),
      action('mouse_up', 'screen', 'Moves there with the button held, and lets it go.', { x, y }, (at) =>
        this.act({ mouseUp: [at.x, at.y] }),
      ),
      action('drag', 'screen', 'Drags.', { x, y, toX: x, toY: y }, (at) =>
        this.act({ drag: { from: [at.x, at.y], to: [at.toX, at.toY] } }),
      ),
      action('scroll', 'screen', 'Turns the wheel.', wheel, ({ direction, amount, ...at }) =>
        this.act({ scroll: { at: [at.x, at.y], direction, amount } }),
      ),
      action(
        'wait',
        'screen',
        'Lets time pass, for a program that is still at work. Other actions already wait for the screen to rest.',
        { seconds: z.number().positive().max(MAX_WAIT_SECONDS) },
        ({ seconds }) => this.act({ wait: seconds }),
      ),
      action(
        'screenshot',
        'reading',
        'Shows the screen as it is now.',
        { saveAs: z.string().optional().describe('Also saves it as this file, whose name ends in .png') },
        ({ saveAs }) =>
          this.catchErrors(async () => {
            if (saveAs !== undefined) await this.perform({ screenshot: saveAs });
            return { png: await this.session.screenshot() };
          }),
      ),
      action(
        'zoom',
        'nothing',
        'Shows a part of the screen enlarged.',
        { x, y, width: x.min(1), height: y.min(1) },
        (region) => this.catchErrors(async () => ({ png: await this.session.zoom(region) })),
      ),
    ];
  }

  private act(move: DesktopAction): Promise<ToolOutcome> {
    return this.catchErrors(() => this.perform(move));
  }

  private async perform(move: DesktopAction): Promise<ToolOutcome> {
    // What was printed before this action may no longer be true.
    this.body = undefined;
    const printed = await this.session.act(move);
    const said = printed && [printed.stdout.toString(), printed.stderr].filter(Boolean).join('\n');
    if (printed?.exitCode) return { error: `${move.run?.[0]} exited with ${printed.exitCode}`, data: said };
    this.moves.push(move);
    if (printed) this.body = decodeBody(printed.stdout).body;
    return { data: said || undefined };
  }

  private async catchErrors(work: () => Promise<ToolOutcome>): Promise<ToolOutcome> {
    try {
      return await work();
    } catch (error) {
      const canGoOn = (error instanceof DesktopError && !(error instanceof NoSandbox)) || error instanceof FileProblem;
      if (canGoOn) return { error: messageOf(error) };
      throw error;
    }
  }
}

export const sandbox: Sandbox = {
  kind: 'desktop',
  replay: desktopRecipeTransport,
  open: (request, drive) =>
    inNewDesktop(request, true, async (session) => {
      const outcome = await drive(new DesktopSandbox(session, request));
      if (outcome.ok) await session.finish();
      return outcome;
    }),
};

declare module '../../engine/transport.js' {
  interface Transports {
    desktop: typeof sandbox.replay;
  }
}
