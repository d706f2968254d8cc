// An XML reply in the form in which it is read for the same signs as JSON, whether the step gets its data or its text.

import { isObject, type Json, type JsonObject, mapOf, mapValues } from '../../base/json.js';
import { classifyHtml } from '../../base/web-page.js';
import { ELEMENT_TEXT } from '../../language/shape/from-text.js';
import type { Reply } from '../reply.js';
import { readInteger } from './fields.js';
import { letters, XML } from './signs.js';

export const looksLikeXml = (body: Json): body is string =>
  typeof body === 'string' && XML.start.test(body) && classifyHtml(body) !== 'page';

/** A copy with the numbers and truth values that JSON would have. A cursor such as `007` stays as it is. */
function readScalars(value: Json): Json {
  if (Array.isArray(value)) return value.map(readScalars);
  if (isObject(value))
    return ELEMENT_TEXT in value ? readScalars(value[ELEMENT_TEXT] ?? '') : mapValues(value, readScalars);
  if (typeof value !== 'string') return value;
  const text = value.trim();
  if (text === 'true' || text === 'false') return text === 'true';
  return /^0./.test(text) ? text : (readInteger(text) ?? text);
}

/** What a wrapper such as SOAP's `Body` holds moves up in its place. */
function liftWrappers(map: JsonObject): JsonObject {
  const entries = Object.entries(map).flatMap(([name, value]): [string, Json][] =>
    isObject(value) && XML.wrapper.test(letters(name)) ? Object.entries(liftWrappers(value)) : [[name, value]],
  );
  return Object.fromEntries(entries);
}

/** What a document says, without its root and its wrappers. */
export const openRoot = (data: JsonObject): JsonObject => liftWrappers(mapOf(Object.values(data)[0]));

export function toXmlSigns(data: JsonObject): Reply['xml'] {
  const [root] = Object.keys(data);
  return root === undefined ? undefined : { root, content: mapValues(openRoot(data), readScalars) };
}

async function readSigns(body: Json): Promise<Reply['xml']> {
  return looksLikeXml(body) ? toXmlSigns((await import('../xml.js')).parseXml(body).data) : undefined;
}

/** The reply with the signs of any XML that came as text. A document that is not well formed still shows them. */
export async function withXmlSigns(reply: Reply): Promise<Reply> {
  if (reply.xml || ![reply.body, ...(reply.parts ?? [])].some(looksLikeXml)) return reply;
  const inParts = await Promise.all((reply.parts ?? []).map(readSigns));
  const parts = inParts.flatMap((xml) => (xml ? [xml.content, { [xml.root]: xml.content }] : []));
  return { ...reply, xml: await readSigns(reply.body), parts: [...(reply.parts ?? []), ...parts] };
}

/** The reply as its list is read for signs. Only in a body that was fitted to the step do the records keep their place. */
export function showListSigns(reply: Reply): Reply {
  if (!reply.xml) return reply;
  return { ...reply, body: reply.isFitted ? readScalars(reply.body) : reply.xml.content };
}
