// Pages made of real widgets, which are served from node_modules.
import { readFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';

const FILES = [
  'flatpickr/dist/flatpickr.min.js',
  'flatpickr/dist/flatpickr.min.css',
  'nouislider/dist/nouislider.min.js',
  'nouislider/dist/nouislider.min.css',
  'sortablejs/Sortable.min.js',
  '@popperjs/core/dist/umd/popper.min.js',
  'tippy.js/dist/tippy-bundle.umd.min.js',
  'quill/dist/quill.js',
  'quill/dist/quill.snow.css',
  'ag-grid-community/dist/ag-grid-community.min.js',
];

function send(file: string) {
  const type = file.endsWith('.css') ? 'text/css' : 'text/javascript';
  return (_: unknown, response: ServerResponse) =>
    response.writeHead(200, { 'content-type': `${type}; charset=utf-8` }).end(readFileSync(`node_modules/${file}`));
}

function load(packages: RegExp): string {
  const tag = (file: string) =>
    file.endsWith('.css') ? `<link rel=stylesheet href="/${file}">` : `<script src="/${file}"></script>`;
  return `<!doctype html>${FILES.filter((file) => packages.test(file))
    .map(tag)
    .join('')}`;
}

/** Its button posts what each widget holds to /save. */
const FORM = `${load(/^(?!ag-grid)/)}<h1>Plan a trip</h1>
  <label>Day <input id=day></label>
  <div id=budget style="width:400px;margin:20px"></div>
  <ul id=stops><li>Oslo<li>Rome<li>Lima</ul>
  <p><span id=travel>Travel by</span>
  <div id=notes style="height:80px"></div>
  <button id=save>Save</button><p id=saved>
  <script>
    flatpickr(day, { defaultDate: '2031-03-10', animate: false });
    noUiSlider.create(budget, { start: 20, step: 5, range: { min: 0, max: 100 }, handleAttributes: [{ 'aria-label': 'Budget' }] });
    Sortable.create(stops);
    let by;
    const menu = document.createElement('div');
    menu.innerHTML = '<div class=way>Train</div><div class=way>Ferry</div>';
    menu.addEventListener('click', ({ target }) => { by = target.innerText; tip.hide(); });
    const tip = tippy(travel, { content: menu, interactive: true, placement: 'right', duration: 0, appendTo: document.body });
    const quill = new Quill(notes, { theme: 'snow', placeholder: 'Notes', modules: { toolbar: ['bold'] } });
    save.onclick = async () => {
      const order = [...stops.children].map((stop) => stop.innerText).join();
      const plan = { day: day.value, budget: Number(budget.noUiSlider.get()), order, by, notes: quill.root.innerHTML };
      await fetch('/save', { method: 'POST', body: JSON.stringify(plan) });
      saved.innerText = 'The trip is planned';
    };
  </script>`;

/** Rows come in equal pairs. The first column is pinned, and the last ones are drawn only when they are scrolled to. */
export const GRID_ROWS = Array.from({ length: 200 }, (_, index) =>
  Object.fromEntries([...'ABCDEFGH'].map((column) => [column, `${column}${Math.floor(index / 2)}`])),
);
const GRID = `${load(/^ag-grid/)}<div id=grid style="height:600px;width:900px"></div><script>
  const columnDefs = [...'ABCDEFGH'].map((field) => ({ field, pinned: field === 'A' }));
  agGrid.createGrid(grid, { columnDefs, rowData: ${JSON.stringify(GRID_ROWS)} });
  </script>`;

export const WIDGET_PAGES = {
  ...Object.fromEntries(FILES.map((file) => [`/${file}`, send(file)])),
  '/form': FORM,
  '/grid': GRID,
  '/save': 'ok',
};
