// The actions beyond a plain click, and the rules on writes and secrets that bind them.
import { expect, test } from 'vitest';
import { browserSchema } from '../../src/transports/browser/schema.js';
import { SECRET, sessionAt, site } from './support.js';

const PLAYGROUND = `<body style="margin:0">
  <canvas width=200 height=100 style="display:block" onclick="hit(event.offsetX + 'x' + event.offsetY)"></canvas>
  <div style="height:30px" onclick="hit('words')">Plain words</div>
  <p ondblclick="hit('double')" oncontextmenu="hit('right'); return false">File</p>
  <button onclick="hit(prompt('New name?'))">Rename</button>
  <input aria-label=Code value=A onkeyup="hit(this.value)"> <input aria-label=Pin type=password>
  <div id=box style="height:100px;overflow:auto" onscroll="hit(this.scrollTop)"><p style="height:900px">Long</div>
  <button onclick="setTimeout(() => this.remove(), 600)">Busy</button> <a href=/other>Other</a>
  <p id=log></p><p style="margin-top:3000px" id=far>Far away</p>
  <script>
    var hit = (what) => log.append(what + ' ');
    new IntersectionObserver(([{ isIntersecting }]) => isIntersecting && hit('far')).observe(far);
  </script>`;

test('each action does what a person would, and none takes the secret', async () => {
  const web = await site({ '/': PLAYGROUND, '/other': '<h1>Other page</h1>' });
  const session = await sessionAt(web.url, { secretHosts: [web.host] });
  await expect(session.act({ back: true })).rejects.toThrow('there is no page to go back to');
  await session.act({ click: { text: 'Other' } });
  await session.act({ back: true });
  await session.act({ click: { x: 30, y: 40 } });
  await session.act({ click: { css: 'canvas', x: 5, y: 6 } });
  expect(await session.targetAt(30, 40)).toBeUndefined();
  expect(await session.targetAt(30, 110)).toMatchObject({ text: 'Plain words', exact: true });
  await session.act({ doubleClick: { text: 'File' } });
  await session.act({ rightClick: { text: 'File' } });
  await session.act({ click: { text: 'Rename' }, answer: 'notes' });
  await session.act({ click: { text: 'Rename' } });
  await session.act({ type: { label: 'Code', value: 'bc' } });
  await session.act({ scroll: { css: '#box', direction: 'down' } });
  await session.act({ click: { text: 'Busy' } });
  await session.act({ waitGone: { text: 'Busy' } });
  expect(await session.text()).not.toContain('Busy');
  await session.act({ scroll: { text: 'Far away' } });
  await session.act({ wait: 0.1 });
  expect(await session.act({ readText: { css: '#log' } })).toMatch(
    /^30x40 5x6 double right notes null (A )*Ab Abc (\d+ )*80 far$/,
  );

  await session.act({ type: { label: 'Pin', value: 'typed-password' } });
  expect(await session.snapshot()).toContain('textbox Pin = [password]');
  await expect(session.act({ type: { label: 'Code', value: SECRET } })).rejects.toThrow('only by `fill`');
  await expect(session.act({ click: { text: 'Rename' }, answer: SECRET })).rejects.toThrow('only by `fill`');
  await expect(session.act({ type: { text: 'File', value: 'x' } })).rejects.toThrow('takes no keys');
  await expect(session.act({ click: { text: 'File' }, answer: 'x' })).rejects.toThrow('opened no prompt');
  await expect(session.act({ click: { x: 5000, y: 1 } })).rejects.toThrow('outside the window');
});

test('a double click and a drag write once, and nothing goes back or types its way into a second write', async () => {
  const web = await site({
    '/': '<a href=/desk>Desk</a>',
    '/desk': `<button onclick="save('pay')">Pay</button> <p ondblclick="save('open')">Open</p>
      <p onmousemove="event.buttons && save('move')" style="height:60px">Knob</p>
      <p onmouseup="save('drop')">Tray</p><p style="user-select:none">Card</p> <input oninput="save('key')">
      <script>var save = (what) => fetch('/' + what, { method: 'POST', body: Math.random() }).catch(() => {})</script>`,
    ...Object.fromEntries(['/pay', '/open', '/move', '/drop', '/key'].map((path) => [path, 'ok'])),
  });
  const session = await sessionAt(web.url, { effect: 'write' }, { commits: 3 });
  await session.act({ click: { text: 'Desk' } });
  await expect(session.act({ drag: { text: 'Knob', by: [50, 0] }, commit: true })).rejects.toThrow('/move was blocked');
  await expect(session.act({ hover: { text: 'Pay' }, commit: true })).rejects.toThrow('cannot commit');
  expect(session.committed).toBe(false);
  await session.act({ goto: '/desk' });
  await session.act({ doubleClick: { text: 'Pay' }, commit: true });
  await expect(session.act({ back: true })).rejects.toThrow('could send its write again');
  await session.act({ doubleClick: { text: 'Open' }, commit: true });
  await session.act({ drag: { text: 'Card', to: { text: 'Tray' } }, commit: true });
  await expect(session.act({ type: { css: 'input', value: 'abc' } })).rejects.toThrow('/key was blocked');
  expect(web.writes().map(({ path }) => path)).toEqual(['/pay', '/open', '/drop']);
});

test.each([
  [[{ click: { text: 'Pay' }, commit: true }, { back: true }], 'could send its write again'],
  [[{ type: { value: 'x' }, commit: true }], 'type could send a write more than once'],
  [[{ type: { value: '{$secret}' } }], '{$secret} may stand only'],
  [[{ click: { text: 'Go' }, answer: '{$secret}' }], '{$secret} may stand only'],
  [[{ click: { x: 1 } }], 'both `x` and `y`'],
  [[{ hover: {} }], 'a target has one of'],
  [[{ drag: { text: 'Card' } }], 'either `to` or `by`'],
  [[{ scroll: {} }], 'give a target, a `direction`'],
])('the recipe %j is refused', (recipe, message) => {
  expect(browserSchema.safeParse({ url: 'http://site', recipe }).error?.issues[0]?.message).toContain(message);
});
