// Types a text so that it arrives as that text, in whichever program has the keys.
import type { Action } from './action.js';
import { DesktopError } from './error.js';
import type { Keyboard } from './keyboard.js';
import type { Screen } from './screen.js';

export class Typist {
  /** False while a cell is half typed or being edited, where an apostrophe would be kept. */
  private atCellStart = true;

  constructor(
    private readonly keyboard: Keyboard,
    private readonly screen: Screen,
  ) {}

  async type(text: string, action: Action): Promise<void> {
    const isPlain = action.typeInCell === undefined && !/[\r\n]./s.test(text);
    const title = isPlain ? '' : ((await this.screen.windows()).find(({ active }) => active)?.title ?? '');
    if (title.endsWith('LibreOffice Calc')) await this.keyboard.type(this.keysForCalc(text, action));
    else if (/LibreOffice Writer(\/Web)?$/.test(title)) await this.typeByLines(text);
    else await this.keyboard.type(text);
  }

  /** Takes note of each action of the keyboard or the mouse, once it is done. */
  follow({ type, key = '', doubleClick }: Action): void {
    this.atCellStart = type === undefined ? !doubleClick && !/\bf2$/i.test(key) : /[\t\n]$/.test(type);
  }

  private keysForCalc(text: string, { typeInCell, hasBreak }: Action): string {
    if (typeInCell === undefined) return text;
    if (this.atCellStart) return typeInCell;
    if (hasBreak) throw new DesktopError('a value holds a tab or a line break; type its whole cell in one action');
    return text;
  }

  /** Writer puts Return in a queue, and letters that followed at once would overtake it. */
  private async typeByLines(text: string): Promise<void> {
    for (const [index, line] of text.split(/(?<=\n|\r(?!\n))/).entries()) {
      if (index > 0) await this.screen.settle();
      await this.keyboard.type(line);
    }
  }
}
