// A response in XML, CSV or JSON lines becomes data by its media type, unless all that reads it wants its text.
import { parseJson } from '../../base/exact-json.js';
import { isObject, type Json } from '../../base/json.js';
import { classifyHtml } from '../../base/web-page.js';
import { FileProblem } from '../../files/formats.js';
import { traitsOf } from '../../language/route.js';
import { fieldNames } from '../../language/shape/shape.js';
import { findTrailer, isOtherHeader, wantsList } from '../../replies/records.js';
import { isWrite, type Reply, type ReplyContext } from '../../replies/reply.js';
import { doubtMissingRecords } from '../../replies/signs/doubts.js';
import { readsData } from '../../replies/signs/result-paths.js';
import { wantsText } from '../../replies/signs/text.js';
import { looksLikeXml, toXmlSigns } from '../../replies/signs/xml.js';
import { fitXml } from '../../replies/xml-lists.js';

const NO_CONTENT = 204;
const FORMATS = [
  // These two are a page and a picture.
  ['xml', /^(?!application\/xhtml|image\/svg)[\w.-]+\/([\w.-]+\+)?xml$/],
  ['csv', /^(text|application)\/(([\w.-]+\+|x-)?csv|(comma|tab)-separated-values)$/],
  ['lines', /^(text|application)\/(([\w.-]+\+|x-)?(nd-?json|jsonl|json-?lines)|json-seq)$/],
] as const;

type Format = (typeof FORMATS)[number][0];
type Parsed = { data: Json[]; header?: string[]; problem?: undefined } | { problem: string };

function findFormat(contentType: string): Format | undefined {
  const type = contentType.replace(/;.*/s, '').trim().toLowerCase();
  return FORMATS.find(([, types]) => types.test(type))?.[0];
}

function parseLines(text: string): Parsed {
  const data: Json[] = [];
  // In a JSON text sequence, a record separator comes before each item, which may span lines.
  for (const [index, line] of text.split(text.startsWith('\x1e') ? '\x1e' : '\n').entries()) {
    try {
      if (line.trim() !== '') data.push(parseJson(line));
    } catch {
      return { problem: `its line ${index + 1} is not whole JSON` };
    }
  }
  return { data };
}

/**
 * Tab-separated values are often written with no quoting. There, a quote that a cell opens and does not close is data,
 * and read as CSV it would join the rows up to the next quote into one cell.
 */
function splitUnquoted(text: string): string[][] | undefined {
  if (!/(^|\t)"[^"\t\n]*(\t|$)/m.test(text)) return undefined;
  const rows = text.split(/\r\n?|\n/).flatMap((line) => (line === '' ? [] : [line.split('\t')]));
  return rows.every((row) => row.length > 1 && row.length === rows[0]?.length) ? rows : undefined;
}

async function parseTable(text: string, contentType: string): Promise<Parsed> {
  const { readCsv } = await import('../../files/csv.js');
  const hasTabs = /tab-sep/i.test(contentType);
  try {
    const unquoted = hasTabs ? splitUnquoted(text) : undefined;
    const cells = unquoted ?? (await readCsv(hasTabs ? `sep=\t\n${text}` : text, { isEven: true }));
    const rows = cells.filter((row) => row.length > 0);
    const [header = [], ...below] = rows.map((row) => row.map(String));
    // No table's first column is named by a number.
    if (/header\s*=\s*"?absent/i.test(contentType) || /^[\d.]+$/.test(header[0] ?? '')) return { data: rows };
    if (new Set(header).size < header.length) return { problem: 'two columns of its CSV have the same name' };
    return { header, data: below.map((row) => Object.fromEntries(header.map((name, at) => [name, row[at] ?? '']))) };
  } catch (error) {
    if (!(error instanceof FileProblem)) throw error;
    return { problem: `it ${error.message}` };
  }
}

/** Providers label an error or a sign-in page with the type that was asked for. Such a body stays what it is. */
function isMislabelled(format: Format, { body }: Reply, text: string): boolean {
  if (format === 'xml') return !looksLikeXml(body);
  if (classifyHtml(text) === 'page' || /^\s*<\?xml/.test(text)) return true;
  const isJson = typeof body === 'object' && body !== null;
  // One JSON document is one line, unless it spans several or is itself a list of records.
  if (format === 'lines')
    return isJson && (text.trim().includes('\n') || (Array.isArray(body) && body.every(isObject)));
  // A lone line of several words is a message, and not the header of a table with no rows.
  return isJson || /^[^,;\t|\n ]* [^,;\t|\n]*$/.test(text.trim());
}

function givesDataToStep({ route, contract }: ReplyContext, { status = 200, isSaved }: Reply): boolean {
  if (status >= 300) return false;
  if (route.result === undefined) return !wantsText(contract) && (!isSaved || contract.output !== undefined);
  return readsData(route.result) && !(wantsText(contract) && route.result.trim() === '$body');
}

/** Nothing within a list of lines marks its end, so only HTTP can show that it was cut short. */
function findDoubt({ headers = {} }: Reply): Pick<Reply, 'doubt'> {
  const hasEnd = ['content-length', 'transfer-encoding', 'content-encoding'].some((name) => name in headers);
  return hasEnd
    ? {}
    : { doubt: 'the reply states no length and ends with its connection, so it may have been cut short' };
}

const refuse = (reply: Reply, problem: string): Reply => ({
  ...reply,
  unreadable: `${problem} (a step with \`output: string\` gets the text as it is)`,
});

async function readXml(request: ReplyContext, reply: Reply, text: string): Promise<Reply> {
  const { data, problem } = (await import('../../replies/xml.js')).parseXml(text);
  if (problem) return refuse(reply, problem);
  const read = { ...reply, document: { text, data }, xml: toXmlSigns(data) };
  if (!givesDataToStep(request, reply)) return read;
  const isSentence = Object.values(data).some((root) => typeof root === 'string' && root.trim() !== '');
  if (isSentence && request.route.result === undefined && wantsList(request)) {
    return refuse(reply, 'its XML holds a text in place of a list');
  }
  const fitted = fitXml(request, data);
  const doubt = fitted.isBlank ? doubtMissingRecords(request, read.xml?.content ?? null) : undefined;
  return { ...read, ...fitted, textFormat: 'xml', ...(doubt && { doubt }) };
}

async function readList(request: ReplyContext, reply: Reply, text: string, format: Format): Promise<Reply> {
  const parsed = format === 'csv' ? await parseTable(text, reply.headers?.['content-type'] ?? '') : parseLines(text);
  if (parsed.problem !== undefined) return refuse(reply, parsed.problem);
  const { data, header = [] } = parsed;
  const read = { ...reply, document: { text, data } };
  if (!givesDataToStep(request, reply)) return read;
  if (data.length === 0 && isOtherHeader(request, header)) {
    return refuse(reply, "its only line names none of the step's fields, so it is no table of them");
  }
  const wantsRecord = request.route.result === undefined && fieldNames(request.contract.output) !== undefined;
  return {
    ...read,
    body: wantsRecord && data.length === 1 ? (data[0] ?? null) : data,
    text: undefined,
    parts: findTrailer(data),
    isBlank: data.length === 0,
    ...(format === 'csv' && { textFormat: format }),
    ...findDoubt(reply),
  };
}

export async function readDocument(request: ReplyContext, reply: Reply): Promise<Reply> {
  const { route } = request;
  const { body, status, headers = {} } = reply;
  if (status === NO_CONTENT) return { ...reply, isBlank: true };
  const format = findFormat(headers['content-type'] ?? '');
  if (!format || reply.unreadable || route.http?.method === 'HEAD') return reply;
  const text = reply.text ?? (typeof body === 'string' ? body : '');
  // With no body, `Retry-After` says that the result is not ready.
  if (text === '' && (reply.isSaved || isWrite(request) || headers['retry-after'] !== undefined)) return reply;
  const rules = [...route.failures.map(({ when }) => when), ...[traitsOf(route).pages?.next ?? []].flat()];
  if (isMislabelled(format, reply, text) || !(givesDataToStep(request, reply) || rules.some(readsData))) return reply;
  return format === 'xml' ? readXml(request, reply, text) : readList(request, reply, text, format);
}
