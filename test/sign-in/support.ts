// A site with accounts, and a catalog that signs in to it.
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { TOTP } from 'otpauth';
import { vi } from 'vitest';
import { site } from '../browser/support.js';
import type { Seen } from '../support/server.js';

export const PASSWORD = 'c0rrect horse&battery';
/** Short periods keep the wait for the next code short. */
export const totp = new TOTP({ secret: 'JBSWY3DPEHPK3PXPJBSWY3DP', period: 3 });
export const env = { SITE_PASSWORD: PASSWORD, SITE_TOTP: totp.toString() };

export const FORM = `<form action="/find"><input name="search"></form>
  <form method="post" action="/login"><input name="who"><input type="password" name="pw"><button>Sign in</button></form>`;

const HOME = `<h1>Hello</h1><form method="post"><input name="product_code"><button>Add</button></form>
  <script>fetch('/mark-read', { method: 'POST' })</script>`;

type Pages = Parameters<typeof site>[0];

export const field = ({ body }: Seen, name: string) => new URLSearchParams(body).get(name);
export const redirect = (response: ServerResponse, location: string) => response.writeHead(303, { location }).end();

/** A stranger gets an empty list of orders, and no error. Its sign-in page shows the form to everyone. */
export async function startShop(changed: (helpers: Helpers) => Pages = () => ({})) {
  const sessions = new Set<string>();
  const issued: string[] = [];
  const orders = ['tea'];
  const findSession = ({ headers }: Seen) => /\bs=(\w+)/.exec(headers.cookie ?? '')?.[1] ?? '';
  const isIn = (request: Seen) => sessions.has(findSession(request));
  const letIn = (response: ServerResponse) => {
    const id = randomBytes(16).toString('hex');
    sessions.add(id);
    issued.push(id);
    return response.setHeader('set-cookie', [`s=${id}; Path=/; HttpOnly`, 'zone=Europe/Amsterdam; Path=/']);
  };
  const server = await site({
    'GET /login': FORM,
    'POST /login': (request, response) =>
      field(request, 'who') === 'ada' && field(request, 'pw') === PASSWORD
        ? redirect(letIn(response), '/home')
        : `<p>No.</p>${FORM}`,
    '/home': (request, response) => (isIn(request) ? HOME : redirect(response, '/login')),
    'GET /orders': (request) =>
      `<h1>Orders</h1><ul>${(isIn(request) ? orders : []).map((item) => `<li>${item}</li>`).join('')}</ul>
      <p id="about">Europe/Amsterdam ${findSession(request)}</p>
      <form method="post"><label>Item <input name="item"></label><button>Order</button></form>`,
    'POST /orders': (request, response) => {
      if (!isIn(request)) return redirect(response, '/login');
      orders.push(`${field(request, 'item')}`);
      return '<h1>Thank you</h1>';
    },
    ...changed({ isIn, letIn }),
  });
  const route = { account: 'me', priceUsd: 0 };
  const url = `${server.url}/orders`;
  const order = [
    { fill: { label: 'Item', value: '{item}' } },
    { click: { role: 'button', name: 'Order' }, commit: true },
    { expect: { text: 'Thank you' } },
  ];
  const catalog = (signIn: object = {}, reading: object = {}) => ({
    accounts: {
      me: {
        secret: 'env:SITE_PASSWORD',
        hosts: [server.host],
        signIn: { url: `${server.url}/login`, user: 'ada', ...signIn },
      },
    },
    routes: [
      {
        ...route,
        id: 'list',
        does: 'list orders',
        effect: 'read',
        browser: { url, recipe: [{ readText: { css: 'body' } }], ...reading },
      },
      {
        ...route,
        id: 'order',
        does: 'place order',
        effect: 'write',
        input: { item: 'string' },
        browser: { url, recipe: order },
      },
    ],
  });
  const countPosts = (path = '/login') => server.writes().filter((request) => request.path === path).length;
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  return { ...server, sessions, issued, orders, catalog, countPosts };
}

interface Helpers {
  isIn(request: Seen): boolean;
  letIn(response: ServerResponse): ServerResponse;
}

export const LIST = { steps: [{ id: 'list', do: 'list orders' }] };
export const orderJob = (item: string) => ({
  steps: [{ id: 'order', do: 'place order', effect: 'write', input: { item } }],
});

/** The bytes of every file under a folder. */
export function readAll(dir: string): string {
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1')).join('\n');
}
