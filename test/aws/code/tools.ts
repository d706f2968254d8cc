import { RouteError } from 'byway';
import { stringify } from 'yaml';

export async function file({ title }: { title: string }, { key, secret }: { key: string; secret?: string }) {
  console.log(`filing with ${secret}`);
  const body = JSON.stringify({ title: stringify({ title, secretLength: secret?.length }), ref: key });
  return (await fetch(`http://${process.env.DESK}/tickets`, { method: 'POST', body })).json();
}

export function refuse() {
  throw new RouteError('invalid_input', 'no room is free', { applied: false });
}

export const hang = () => new Promise(() => {});

export const exportAll = () => 'x'.repeat(7_000_000);
