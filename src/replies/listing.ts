// A read's result, gathered over as many pages as it takes. A part of a list is never passed off as the whole.
import { messageOf } from '../base/errors.js';
import { findInexact, inexactDigits } from '../base/exact-json.js';
import { canonical, type Json, own } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import type { Success } from '../engine/transport.js';
import { evaluate } from '../language/expression/evaluate.js';
import type { FailureClass } from '../language/failure.js';
import { textOf } from '../language/placeholders.js';
import { inputNames, traitsOf } from '../language/route.js';
import { MAX_PAGES } from '../language/route-kind.js';
import { JoinedPages } from './joined-pages.js';
import type { Reply, ReplyContext, ReplyFailure } from './reply.js';
import { replyVars, takeResult, wrongOutput } from './result.js';
import { advisePlainData } from './signs/advice.js';
import { type Asked, findInteger, isPageSize, listSent, readAsked } from './signs/asked.js';
import {
  explainFullPage,
  explainIgnored,
  explainNoProof,
  findFilledSizes,
  findIgnoredTotal,
  isFull,
  mayBeOwnTotal,
  saysOtherThings,
} from './signs/doubts.js';
import { liesInRecord } from './signs/envelope.js';
import { type Field, hasNamed, isPlainData, nameSign } from './signs/fields.js';
import { readNextLink } from './signs/link-header.js';
import { findList, type List, readItems, replaceList } from './signs/list.js';
import { findMore, findMoreInParts, type More, START } from './signs/more.js';
import { advisePaging, explainPart, findNextPages, type NextPage, takesPages } from './signs/next-page.js';
import { readsFields } from './signs/result-paths.js';
import { MORE, PAGING } from './signs/signs.js';
import { showListSigns } from './signs/xml.js';
import { withListAt } from './xml-lists.js';

type ListResult = Pick<Success, 'result' | 'partial' | 'unverified'>;

/** A page that showed no sign, after which the next one was asked for in case there is one. */
interface Probe {
  reply: Reply;
  /** Why the list is in doubt if no further page can be read. It is set only if that page was full. */
  doubt: string | undefined;
}

const NO_MORE: More = { signs: [], pointers: [], hasEnded: false };
const ONE_AT_A_TIME =
  'Pages of a saved file are not joined, so give the step a `page` or a `cursor` and read one at a time';
const NAME_THE_LIST =
  "To read it all, make the route's `result` the path to its records, such as $body.orders.order. To read a part, give the step a `limit` or a `page`";
/** The statuses by which providers refuse a page past the end. */
const PAST_THE_END = [400, 404, 416, 422];

/** Whether a person wrote `pages`. An imported read always has it, so there it says nothing about the list. */
function declaresPages({ route, catalog }: ReplyContext): boolean {
  const isImported = catalog?.written?.every(({ id }) => id !== route.id) ?? false;
  return traitsOf(route).pages !== undefined && !isImported;
}

/** A route that declares `pages` reads them all, unless it is given an input that `pages.unless` names. */
function readsEveryPage(request: ReplyContext): boolean {
  const limiting = traitsOf(request.route).pages?.unless ?? [];
  return declaresPages(request) && !limiting.some((name) => own(request.input, name) != null);
}

async function findDeclaredPage(request: ReplyContext, reply: Reply): Promise<NextPage | ReplyFailure | undefined> {
  const { next, into } = traitsOf(request.route).pages ?? {};
  if (next === undefined) {
    const followsLinks = declaresPages(request) && !isPlainData(request.route, 'link');
    const url = followsLinks ? readNextLink(reply.headers?.link) : undefined;
    return typeof url === 'string' ? { by: 'link', url } : undefined;
  }
  try {
    const value = await evaluate(next, replyVars(request, reply, next));
    if (value === undefined || value === null || value === '' || value === false) return undefined;
    return into === undefined ? { by: 'link', url: textOf(value) } : { by: 'cursor', into, value };
  } catch (error) {
    return wrongOutput(`the next page is not followed: ${messageOf(error)}`);
  }
}

/** Of a result's other lists, the first that says that it goes on. */
function findCutList(request: ReplyContext, reply: Reply, list: List | undefined): List | undefined {
  const goesOn = (other: List) => {
    const holder = other.path.slice(0, -1);
    const { signs } = findMore(request.route, reply, other, START);
    return holder.length > 0 && signs.some(({ path }) => holder.every((key, index) => path[index] === key));
  };
  const other = list?.others?.find(goesOn);
  return other && { ...other, isJoinable: false };
}

const namePagingMethod = (nextPage: NextPage): string =>
  nextPage.by === 'link' ? nextPage.by : `${nextPage.by} ${nextPage.into}`;

export class Listing {
  /** The request for the page that comes next. */
  request: ReplyContext;
  private asked: Asked;
  /** The inputs that could take a cursor. Undefined if no further page can be asked for. */
  private readonly inputs: string[] | undefined;
  private list: List | undefined;
  /** The pages' lists if those can be joined, and else the pages' results. */
  private readonly pages = new JoinedPages();
  private readonly nextPages = new Set<string>();
  private nextPage: NextPage | undefined;
  /** How many records came, and how many of them `result` kept. */
  private received = 0;
  private kept = 0;
  private total: number | undefined;
  private probe: Probe | undefined;
  private wasMorePromised: boolean | undefined;
  /** Why the result proves no absence, though it is what the step asked for. */
  private partial: string | undefined;
  /** Why the result may be less than the step asked for. */
  private doubt: string | undefined;

  constructor(request: ReplyContext, inputs: string[] | undefined) {
    this.request = request;
    this.asked = readAsked(request);
    this.inputs = inputs && [...inputNames(request.route), ...inputs];
  }

  /** Takes a reply that is no error. Gives the result, the way to the next page, or why there is neither. */
  async add(given: Reply): Promise<ListResult | NextPage | ReplyFailure> {
    const { request, pages, nextPage: last } = this;
    // The first page has shown where the list is, which a page of one record or none does not.
    const reply = given.isFitted && this.list?.items ? { ...given, ...withListAt(given, this.list.path) } : given;
    const isLooseXml = reply.xml !== undefined && !reply.isFitted;
    const data = showListSigns(reply);
    if (!last) this.begin(data, isLooseXml);
    this.doubt ??= reply.doubt;
    const items = this.list && readItems(isLooseXml ? data.body : reply.body, this.list);
    const sent = items ? listSent(request, reply, this.list?.path ?? []) : [];
    const more = this.readMore(data, items, sent);
    if (last && this.joinsLists) this.checkLaterPage(data, last, items, more);
    this.wasMorePromised = more.promisesMore;
    const declared = this.inputs && (await findDeclaredPage(request, reply));
    if (declared && 'class' in declared) return declared;
    if (declared && readsEveryPage(request)) this.asked = { ...this.asked, limit: undefined, isOnePage: false };
    const mayGoOn = items !== undefined && !isLooseXml && this.mayEndSilently(items.length, more);
    const goesOn =
      declared !== undefined ||
      // Rule: a part of a list is not the list.
      more.signs.length > 0 ||
      mayGoOn;
    if (!goesOn && !last) return this.finish(reply);

    const page = await takeResult(request, reply);
    const result = 'result' in page ? page.result : undefined;
    const listed = Array.isArray(result) ? result : undefined;
    // A `result` may allow for a page that leaves its empty list out.
    const pageList = items ?? (listed?.length === 0 || reply.isBlank ? [] : undefined);
    const records = this.joinsLists ? pageList : listed;
    if (last && last.by !== 'link' && records) {
      const isRepeat = (this.joinsLists || last.mayRepeat) && pages.repeatsLast(records);
      const isAlike = !isRepeat && last.mayRepeat && pages.resemblesLast(records);
      if (isAlike) this.doubt = 'the records have no id, so it is not certain that a page was not read twice';
      if (last.mayRepeat && (isRepeat || isAlike)) return this.take({ ...last, value: 2, mayRepeat: false });
      if (isRepeat) return this.endProbe() ?? wrongOutput(`page ${pages.count + 1} repeats the page before it`);
    }
    // Past its end, a provider may leave the list out.
    const ended = !records && !saysOtherThings(reply) && this.endProbe();
    if (ended) return ended;
    this.probe = undefined;
    if (last && this.joinsLists && !items && saysOtherThings(reply)) {
      this.doubt ??= `page ${pages.count + 1} has other things in place of the list`;
    }
    if (!records && 'class' in page) return page;
    if (!records && last) return wrongOutput(`the result of page ${pages.count + 1} is not a list`);
    const repeated = pages.add(records ?? [], reply.bytes);
    this.received += (items ?? records ?? []).length - repeated;
    // In XML, a list of one record looks like no list.
    this.kept += isLooseXml ? (items?.length ?? 1) : (listed ?? records ?? []).length - repeated;
    if (pages.bytes > LIMITS.responseBytes)
      return wrongOutput('the pages are larger than the limit of 64 MB for a response');
    if (!goesOn) return this.finish(reply);

    const [sign] = more.signs;
    const isSilent = !sign && !declared;
    const nextPage = this.joinsLists && !declared ? this.inferNextPage(reply, more, items ?? [], sent) : undefined;
    const count = items?.length ?? 0;
    const looksCut = !isSilent || isFull(request, count, sent);
    const { limit = Number.POSITIVE_INFINITY, isOnePage } = this.asked;
    const isWorthAsking = last !== undefined || request.holdsWrite !== undefined || count >= MORE.smallestSize;
    if (!looksCut && !isOnePage && !(nextPage && isWorthAsking)) return this.finish(reply);

    const partial = `the list may go on${sign ? ` (see the reply's ${nameSign(sign)})` : ''}`;
    if (isOnePage || this.kept >= limit || (this.list?.isPicked && !declared)) return this.finish(reply, partial);
    // Each page is tested alone, so that the cost grows with the list and not with its square.
    if (result !== undefined && (await request.holdsWrite?.(result))) return this.finish(reply, partial);

    if (declared) return records ? this.take(declared) : wrongOutput('the result of page 1 is not a list');
    if (nextPage) {
      if (isSilent) this.probe = { reply, doubt: looksCut ? explainFullPage(request, count) : undefined };
      return this.take(nextPage);
    }
    const signs = sign ? more.signs : this.judgeFullPage(reply, count, sent);
    if (signs.length === 0) return this.finish(reply, partial);
    let advice = advisePaging(request.route, more, this.list?.path ?? [], records !== undefined);
    // Until `result` names the list, a sign's path is not the one that `pages.next` would need.
    if (isLooseXml || (reply.xml && request.route.result === undefined)) advice = NAME_THE_LIST;
    if (reply.isSaved) advice = ONE_AT_A_TIME;
    return wrongOutput(explainPart(request, signs, advice));
  }

  /** The result so far, if the page that failed was asked for only in case there is one. */
  endAfterFailedProbe(failureClass: FailureClass, status?: number): Promise<ListResult | ReplyFailure> | undefined {
    // A transient failure is worth another attempt.
    if (!this.probe || failureClass === 'transient') return undefined;
    const isPastEnd = status !== undefined && PAST_THE_END.includes(status);
    if (!isPastEnd && this.probe.doubt !== undefined) return undefined;
    if (!isPastEnd) this.doubt ??= `the list may go on, as asking for a further page failed (${failureClass})`;
    return this.endProbe();
  }

  private endProbe(): Promise<ListResult | ReplyFailure> | undefined {
    if (!this.probe) return undefined;
    this.doubt ??= this.probe.doubt;
    return this.finish(this.probe.reply, 'the list may go on, as no empty or shorter page ended it');
  }

  private begin(data: Reply, isLooseXml: boolean): void {
    const { request } = this;
    const isPaged = declaresPages(request) || takesPages(this.inputs ?? [...inputNames(request.route)]);
    const main = findList(request, data.body, isPaged);
    const list = findCutList(request, data, main) ?? main;
    this.list = list && isLooseXml ? { ...list, isJoinable: false } : list;
    if (data.isUnread && !isPlainData(request.route, MORE.length)) {
      const remedy = `if it is never paged, ${advisePlainData(request, [MORE.length])}`;
      this.doubt = `the file is too large to be read for signs of more (${remedy})`;
    }
  }

  /** Joining the lists, and not their results, lets `result` count or sort them all. */
  private get joinsLists(): boolean {
    return this.list?.items !== undefined && this.list.isJoinable === true;
  }

  private checkLaterPage(reply: Reply, nextPage: NextPage, items: Json[] | undefined, more: More): void {
    const cut = findCutList(this.request, reply, findList(this.request, reply.body));
    if (cut && cut.items !== items) this.doubt ??= `the list ${nameSign(cut)} of page ${this.pages.count + 1} goes on`;
    if (!this.wasMorePromised || items?.length || more.signs.length > 0) return;
    // A cursor skips no record, but a count does if records were deleted or the provider counts in other units.
    const reason = 'a page said that more follows, and the next one was empty';
    if (isByCursor(nextPage)) this.partial ??= reason;
    else this.doubt ??= reason;
  }

  private readMore(reply: Reply, items: Json[] | undefined, sent: Field[]): More {
    const inBody = this.readBody(reply, items, sent);
    const all = [inBody, ...findMoreInParts(this.request, reply)];
    return { ...inBody, signs: all.flatMap(({ signs }) => signs), pointers: all.flatMap(({ pointers }) => pointers) };
  }

  private readBody(reply: Reply, items: Json[] | undefined, sent: Field[]): More {
    const { list, nextPage, asked } = this;
    if (!list) return NO_MORE;
    const cursor =
      nextPage && isByCursor(nextPage) ? (nextPage.by === 'link' ? nextPage.url : nextPage.value) : undefined;
    const progress = { pages: this.pages.count, records: asked.skipped + this.received, cursor };
    const more = findMore(this.request.route, reply, { ...list, items: items ?? (list.items && []) }, progress);
    if (!nextPage) {
      const page = findInteger(sent, PAGING.page) ?? more.page ?? 0;
      const startsLater = asked.startsLater || page > 1 || (findInteger(sent, PAGING.offset) ?? 0) > 0;
      if (startsLater || more.hasEarlier) this.partial = 'the read began after the start of the list';
      const isAsked = startsLater || asked.limit !== undefined || hasNamed(sent, PAGING.after);
      if (more.hasEarlier && !isAsked) this.doubt ??= 'the reply says that other records come before its first';
      this.total = more.total;
    }
    if (this.total === undefined || more.total === undefined || more.total === this.total) return more;
    // Rule: a list whose total changed while it was read proves no absence.
    this.doubt = 'the total changed while the pages were read';
    // The records can no longer add up to the total, so only the cursor says where the list ends.
    return cursor === undefined ? more : { ...more, signs: more.signs.filter(({ value }) => value !== more.total) };
  }

  /** Whether nothing would show that the list is cut short after this page. */
  private mayEndSilently(count: number, { hasEnded }: More): boolean {
    const { request, nextPage, pages } = this;
    const showsItsEnd = traitsOf(request.route).pages?.next !== undefined || (nextPage && isByCursor(nextPage));
    const isShorter = count === 0 || count < pages.longest;
    return !hasEnded && !showsItsEnd && !isShorter && !isPlainData(request.route, MORE.length);
  }

  /**
   * Gives the signs for which a full page is refused when no next page can be asked for. With none, the page passes
   * unverified, since a fixed limit is the route's choice and a usual size may be chance. A record's own list passes.
   */
  private judgeFullPage(reply: Reply, count: number, sent: Field[]): Field[] {
    const { request, list } = this;
    if (list && liesInRecord(reply.body, list)) {
      const total = findIgnoredTotal(request, reply, list);
      if (!total) return [];
      if (!mayBeOwnTotal(reply.body, list)) return [total];
      this.doubt ??= explainIgnored(request, total);
      return [];
    }
    this.doubt ??= explainFullPage(request, count);
    return traitsOf(request.route).pages ? [] : findFilledSizes(count, sent).filter(isPageSize);
  }

  private inferNextPage(reply: Reply, more: More, items: Json[], sent: Field[]): NextPage | undefined {
    const { inputs, request, nextPage: last } = this;
    const nextPages = inputs ? findNextPages({ route: request.route, reply, more, items, sent, inputs }) : [];
    // Keep to the first page's paging method. Another one, begun in the middle of the list, would skip or repeat records.
    return nextPages.find((nextPage) => !last || namePagingMethod(nextPage) === namePagingMethod(last));
  }

  private take(nextPage: NextPage): NextPage | ReplyFailure {
    const { request, pages } = this;
    const { max } = traitsOf(request.route).pages ?? {};
    if (pages.count >= (max ?? MAX_PAGES)) {
      if (max) return wrongOutput(`there are more pages than \`pages.max\`, which is ${max}`);
      const advice = request.route.http ? `, or add to the route's \`http\`: pages: { max: ${MAX_PAGES * 10} }` : '';
      return wrongOutput(`the list has more than ${MAX_PAGES} pages: give the step a \`limit\`${advice}`);
    }
    const identity = canonical(nextPage);
    if (this.nextPages.has(identity)) return wrongOutput(`page ${pages.count} leads back to an earlier page`);
    this.nextPages.add(identity);
    this.nextPage = nextPage;
    if (nextPage.by === 'link') return nextPage;
    const value = inexactDigits(nextPage.value) ?? nextPage.value;
    if (findInexact(value) !== undefined) return wrongOutput('the next cursor holds a number that would lose digits');
    this.request = { ...request, input: { ...request.input, [nextPage.into]: value } };
    return nextPage;
  }

  private async finish(reply: Reply, goesOn?: string): Promise<ListResult | ReplyFailure> {
    const { request } = this;
    const isJoined = this.pages.count > 1;
    const taken = isJoined ? await this.join(reply) : await takeResult(request, reply);
    if (!('result' in taken)) return taken;
    if (this.pages.hasShifted) this.doubt ??= 'the list changed while its pages were read';
    if (typeof reply.body === 'string' && readsFields(request.route)) {
      this.doubt ??= "the reply is text, and has none of the fields that the route's `result` reads";
    }
    const { doubt } = this;
    const cut = isJoined && this.kept > (this.asked.limit ?? this.kept) ? 'the list was cut at its limit' : undefined;
    const unproven =
      request.holdsWrite && !this.nextPage
        ? explainNoProof(request, reply.document ? showListSigns(reply) : reply)
        : undefined;
    const partial = doubt ?? goesOn ?? this.partial ?? cut ?? unproven;
    return { result: taken.result, ...(partial && { partial }), ...(doubt && { unverified: doubt }) };
  }

  private async join({ body, status, headers, listKey }: Reply): Promise<ListResult | ReplyFailure> {
    const { request, list } = this;
    const { records } = this.pages;
    const { limit } = this.asked;
    if (!this.joinsLists || !list) return { result: records.slice(0, limit) };
    const takeFrom = (items: Json[]) =>
      takeResult(request, {
        body: replaceList(body, list.path, items),
        status,
        headers,
        listKey: listKey && list.path[0],
      });
    const taken = await takeFrom(records);
    if (limit === undefined || !('result' in taken)) return taken;
    return Array.isArray(taken.result) ? { result: taken.result.slice(0, limit) } : takeFrom(records.slice(0, limit));
  }
}

/** A link or a cursor is missing from the last page, while offsets and page numbers give no sign of the end. */
const isByCursor = ({ by }: NextPage): boolean => by === 'link' || by === 'cursor';
