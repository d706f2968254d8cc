// Turns a mouse action into a command for xdotool.
import type { Action, Point } from './action.js';
import { DesktopError } from './error.js';
import { SCREEN } from './schema.js';

const WHEEL = { up: 4, down: 5, left: 6, right: 7 } as const;
/** Programs start a drag only after the pointer has moved a little with the button down. */
const DRAG_STEPS = 8;

function moveTo([x, y]: Point): string {
  const within = (value: number, size: number) => Number.isInteger(value) && value >= 0 && value < size;
  if (within(x, SCREEN.width) && within(y, SCREEN.height)) return `mousemove ${x} ${y}`;
  throw new DesktopError(`${JSON.stringify([x, y])} is not on the ${SCREEN.width}x${SCREEN.height} screen`);
}

const clicks = (button: number, times: number): string => `click --repeat ${Number(times)} --delay 10 ${button}`;

function glide(from: Point, to: Point): string[] {
  const end = moveTo(to);
  const along = (axis: 0 | 1, step: number) => Math.round(from[axis] + ((to[axis] - from[axis]) * step) / DRAG_STEPS);
  return [...Array.from({ length: DRAG_STEPS }, (_, step) => moveTo([along(0, step), along(1, step)])), end];
}

const slowly = (commands: string[]): string => commands.join(' sleep 0.01 ');

export class Mouse {
  /** Where the pointer is, while the left button is held. */
  private heldAt: Point | undefined;

  /** xdotool's arguments for a mouse action. */
  buildCommand({ click, doubleClick, rightClick, mouseDown, mouseUp, drag, scroll }: Action): string {
    if (mouseUp) return this.release(mouseUp);
    if (scroll) {
      const command = `${moveTo(scroll.at)} ${clicks(WHEEL[scroll.direction], scroll.amount)}`;
      this.heldAt &&= scroll.at;
      return command;
    }
    if (this.heldAt) throw new DesktopError('the mouse button is still down; let it go first');
    if (click) return `${moveTo(click)} ${clicks(1, 1)}`;
    if (doubleClick) return `${moveTo(doubleClick)} ${clicks(1, 2)}`;
    if (rightClick) return `${moveTo(rightClick)} ${clicks(3, 1)}`;
    if (drag) return slowly([moveTo(drag.from), 'mousedown 1', ...glide(drag.from, drag.to), 'mouseup 1']);
    if (!mouseDown) throw new DesktopError('there is no such action');
    const command = `${moveTo(mouseDown)} mousedown 1`;
    this.heldAt = mouseDown;
    return command;
  }

  private release(at: Point): string {
    if (!this.heldAt) throw new DesktopError('the mouse button is not down');
    const command = slowly([...glide(this.heldAt, at), 'mouseup 1']);
    this.heldAt = undefined;
    return command;
  }
}
