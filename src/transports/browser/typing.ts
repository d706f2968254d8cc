// The actions that enter text.
import type { Locator } from 'playwright-core';
import { whyNoToken } from '../../base/credentials.js';
import { secretMayGo } from '../../base/hosts.js';
import { type Action, type ActionContext, actingMs } from './action.js';
import { BrowserError, describePlace } from './error.js';
import type { PageElement } from './in-page.js';
import { findMatchesByFrame } from './targets.js';

export async function fill(element: Locator, action: Action, context: ActionContext): Promise<void> {
  const { request, privacy } = context;
  const value = action.fill?.value ?? '';
  if (await element.evaluate((field: PageElement) => field.matches('[role=slider]:not(input)'))) {
    if (action.commit) throw new BrowserError('each step of a slider could send a write, so it cannot commit');
    return slide(element, value, context);
  }
  // A handle stays with its document, so the value cannot land on a page that loads after the check.
  const handle = await element.elementHandle();
  if (request.redact(value) !== value) {
    const isSecret = value === (await request.secret());
    const unfit = isSecret && whyNoToken(request.account?.secret ?? '', value);
    if (unfit) throw new BrowserError(unfit);
    let frame = await handle.ownerFrame();
    // A frame with no address of its own belongs to the page around it, unless it is sandboxed away from it.
    while (frame?.url().startsWith('about:') && (await frame.evaluate('origin')) !== 'null')
      frame = frame.parentFrame();
    if (!secretMayGo(frame?.url() ?? '', request.account?.hosts ?? [])) {
      throw new BrowserError(
        `the secret may not be typed at ${describePlace(frame?.url() ?? '')}, outside the account's hosts`,
      );
    }
  }
  if (await handle.evaluate((field: PageElement) => field.type === 'password')) privacy.addPassword(value);
  await context.begin();
  await handle.fill(value, { timeout: actingMs(context) });
}

/** Each key goes to wherever the focus is by then, so where a secret would land cannot be checked beforehand. */
export function refuseSecret(text: string, { request }: ActionContext): void {
  if (request.redact(text) !== text) throw new BrowserError('the secret may be entered only by `fill`');
}

export async function type(element: Locator | undefined, value: string, context: ActionContext): Promise<void> {
  const { browser, privacy } = context;
  const { keyboard } = browser.tabs.current;
  refuseSecret(value, context);
  await context.begin(false);
  if (element && !(await element.evaluate((field: PageElement) => field.matches(':focus-within')))) {
    await element.focus({ timeout: actingMs(context) });
    // Keys that missed their field would act on whatever else has the focus.
    if (!(await element.evaluate((field: PageElement) => field.matches(':focus-within'))))
      throw new BrowserError('its target takes no keys');
    await keyboard.press('Control+End');
  }
  const focused = await findMatchesByFrame(browser.tabs.current, { css: 'input[type=password]:focus' });
  if (focused.length > 0) privacy.addPassword(value);
  await keyboard.type(value, { delay: 10 });
}

/** A slider that is no `input` takes no text, so it is moved by its arrow keys. */
async function slide(element: Locator, value: string, context: ActionContext): Promise<void> {
  const wanted = value.trim() === '' ? Number.NaN : Number(value);
  if (Number.isNaN(wanted)) throw new BrowserError('a slider takes a number');
  const read = async () => Number(await element.getAttribute('aria-valuenow'));
  await context.begin(false);
  let now = await read();
  // The large steps may overshoot or do nothing, and the small ones then make up for it.
  for (const [down, up] of [
    ['PageDown', 'PageUp'],
    ['ArrowLeft', 'ArrowRight'],
  ] as const) {
    const direction = Math.sign(wanted - now);
    for (let before: number | undefined; (wanted - now) * direction > 0 && now !== before; now = await read()) {
      before = now;
      await element.press(direction > 0 ? up : down, { timeout: actingMs(context) });
    }
  }
  if (now !== wanted) throw new BrowserError(`the slider stops at ${now}, and not at ${wanted}`);
}
