// What a sub-agent is shown of a page.
import { expect, test } from 'vitest';
import { refOf, sessionAt, site } from './support.js';

const CLICKABLES = `<h1>Plans</h1>
  <p>Plan A <span style="cursor:pointer" id=edit>Edit</span> and <span>plain words</span></p>
  <div onclick="hit('row')">Open row <button>Archive</button></div>
  <a onclick="hit('month')">Prev month</a> <span id=heard>Listened to</span>
  <svg width=90 height=30><circle cx=15 cy=15 r=12 onclick="hit('circle')"><title>North</title></circle>
    <rect id=south x=40 width=30 height=30 onclick="hit('rect')"/></svg>
  <button onclick="hit('icon')"><i class="fa fa-trash"></i></button>
  <ul id=menu><li>Small<li>Large</ul>
  <table><tr><th>Name<th>Age<tr onclick="hit('record')"><td>Ana<td>7</table>
  <div contenteditable aria-label=Draft><p>Draft text</p></div>
  <iframe srcdoc="<b onclick='parent.hit(this.innerText)'>Framed</b>"></iframe>
  <span onclick="fetch('/order', { method: 'POST' })">Order</span><p id=log></p>
  <script>
    var hit = (what) => log.append(what + ' ');
    edit.onclick = () => hit('edit');
    heard.addEventListener('click', () => hit('heard'));
    menu.addEventListener('click', ({ target }) => hit(target.innerText));
    document.body.addEventListener('click', () => {});
  </script>`;

test('everything that a person can click has a reference, its words, and a target that finds it again', async () => {
  const web = await site({ '/': CLICKABLES, '/order': 'ok' });
  const session = await sessionAt(web.url, { effect: 'write' });
  const markup = await session.outline();
  const snapshot = await session.snapshot();
  expect(await session.outline()).toBe(markup);
  expect(snapshot).toMatch(/Plan A \[e\d+ clickable Edit\] and plain words/);
  expect(snapshot).toMatch(/\[e\d+ row\] Ana \| 7/);
  expect(snapshot).toMatch(/\[e\d+ textbox Draft = "Draft text"\]/);
  const named = ['Edit', 'Prev month', 'Listened to', 'North', '(south)', 'Large', 'Framed'];
  const refs = [...named.map((words) => `clickable ${words}`), 'button (fa-trash)', 'row'].map((words) =>
    refOf(snapshot, words),
  );
  refs.push(/\[(e\d+) clickable\] Open row/.exec(snapshot)?.[1] ?? '');
  for (const ref of refs) {
    const click = await session.targetFor(ref);
    expect(click, `${ref} of ${snapshot}`).toBeDefined();
    await session.act({ click });
  }
  expect(await session.act({ readText: { css: '#log' } })).toBe(
    'edit month heard circle rect Large Framed icon record row',
  );
  await session.act({ fill: { ...(await session.targetFor(refOf(snapshot, 'textbox Draft'))), value: 'New text' } });
  expect(await session.snapshot()).toContain('textbox Draft = "New text"');
  await session.act({ click: { ref: refOf(snapshot, 'clickable Order') }, commit: true });
  expect(web.writes()).toHaveLength(1);
});

test("an outline keeps an element's own text beside its children", async () => {
  const web = await site({ '/': '<h1>The sky <span>#7</span> is falling</h1>' });
  expect(await (await sessionAt(web.url)).outline()).toBe('<body>\n <h1>The sky is falling\n  <span>#7');
});
