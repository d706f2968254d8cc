// The actions of the mouse: clicking, hovering, dragging and scrolling.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Locator } from 'playwright-core';
import { type Action, type ActionContext, type ActionPoint, actingMs, isElement } from './action.js';
import { VIEWPORT } from './backend.js';
import { BrowserError } from './error.js';

/** How much of what is in view one `scroll` moves by. The rest overlaps, so that nothing is skipped. */
const SCREEN = 0.8;
/** Pages follow a drag or a wheel in timers and animation frames. */
const FOLLOW_MS = 100;

const findPosition = ({ x, y }: ActionPoint) => (x === undefined || y === undefined ? undefined : { x, y });

function findInWindow({ x = -1, y = -1 }: ActionPoint): [x: number, y: number] {
  if (x >= 0 && y >= 0 && x < VIEWPORT.width && y < VIEWPORT.height) return [x, y];
  throw new BrowserError(`the point is outside the window of ${VIEWPORT.width} by ${VIEWPORT.height}`);
}

/** With no element, it is a point of the window. */
async function locatePoint(
  element: Locator | undefined,
  point: ActionPoint,
  timeout: number,
): Promise<[number, number]> {
  if (!element) return findInWindow(point);
  await element.scrollIntoViewIfNeeded({ timeout });
  const box = await element.boundingBox({ timeout });
  if (!box) throw new BrowserError('its target is not visible');
  return [box.x + (point.x ?? box.width / 2), box.y + (point.y ?? box.height / 2)];
}

export async function hover(element: Locator | undefined, point: ActionPoint, context: ActionContext): Promise<void> {
  await context.begin(false);
  if (element) await element.hover({ position: findPosition(point), timeout: actingMs(context) });
  else await context.browser.tabs.current.mouse.move(...findInWindow(point));
  // A menu opens only once the mouse has rested.
  await sleep(3 * FOLLOW_MS);
}

export async function click(element: Locator | undefined, action: Action, context: ActionContext): Promise<void> {
  const { mouse } = context.browser.tabs.current;
  const point: ActionPoint = action.click ?? action.doubleClick ?? action.rightClick ?? {};
  const press = { button: action.rightClick ? 'right' : 'left', clickCount: action.doubleClick ? 2 : 1 } as const;
  const options = { ...press, position: findPosition(point), timeout: actingMs(context) };
  // A button that is covered or disabled fails here, while it is still certain that nothing was sent.
  if (action.commit) await element?.click({ ...options, clickCount: 1, trial: true });
  const inWindow = element ? undefined : findInWindow(point);
  await context.begin();
  if (action.doubleClick && context.browser.rules.commits.isOpen) {
    // Two presses would run a click's handler twice, and it may write each time. The second press alone still is a double click.
    await (inWindow ? mouse.move(...inWindow) : element?.hover(options));
    await mouse.down(press);
    await mouse.up(press);
  } else if (inWindow) await mouse.click(...inWindow, press);
  else await element?.click({ ...options, noWaitAfter: true });
}

/** Only the drop commits. A page that saves at each step of the way would otherwise write many times. */
export async function drag(
  element: Locator | undefined,
  given: NonNullable<Action['drag']>,
  context: ActionContext,
): Promise<void> {
  const { browser } = context;
  const { mouse } = browser.tabs.current;
  const { to, by: [right = 0, down = 0] = [] } = given;
  const timeout = actingMs(context);
  const goal = to && isElement(to) ? await context.find(to) : undefined;
  await context.begin(false);
  await element?.hover({ position: findPosition(given), timeout });
  const [x, y] = await locatePoint(element, given, timeout);
  await mouse.move(x, y);
  await mouse.down();
  try {
    // A page takes a press for a drag only once the mouse has moved a little.
    await mouse.move(x + 3, y + 3, { steps: 3 });
    await sleep(FOLLOW_MS);
    const end = to ? await locatePoint(goal, to, timeout) : ([x + right, y + down] as const);
    await mouse.move(end[0], end[1], { steps: 10 });
    await sleep(FOLLOW_MS);
    await mouse.move(end[0], end[1]);
    browser.traffic.acted();
    await browser.settle();
    await context.begin();
  } finally {
    await mouse.up();
  }
}

export async function scroll(
  element: Locator | undefined,
  { direction }: NonNullable<Action['scroll']>,
  context: ActionContext,
): Promise<void> {
  const { mouse } = context.browser.tabs.current;
  const timeout = actingMs(context);
  await context.begin(false);
  if (!direction) return element?.scrollIntoViewIfNeeded({ timeout });
  await (element ? element.hover({ timeout, force: true }) : mouse.move(VIEWPORT.width / 2, VIEWPORT.height / 2));
  const box = (await element?.boundingBox({ timeout })) ?? VIEWPORT;
  const [width, height] = [
    Math.min(box.width, VIEWPORT.width) * SCREEN,
    Math.min(box.height, VIEWPORT.height) * SCREEN,
  ];
  const [x, y] = ({ up: [0, -height], down: [0, height], left: [-width, 0], right: [width, 0] } as const)[direction];
  await mouse.wheel(x, y);
  await sleep(FOLLOW_MS);
}
