// The names and words by which providers say that a reply is an error, a part of a list, or not ready. They were
// gathered from OpenAPI descriptions and providers' manuals. A name is compared by its letters alone, so `has_more`,
// `hasMore` and `X-Has-More` are one name.

/** Matches any of the patterns, which are separated by blanks. */
const anyOf = (patterns: string): RegExp => new RegExp(`^(?:${patterns.trim().split(/\s+/).join('|')})$`);

export const letters = (name: string): string => name.toLowerCase().replace(/^x-|[^a-z]/g, '');

const RECORDS = '(results?|items?|records?|rows?|entries|elements|hits|matches|objects|resources|documents|data)';
const UNDONE = '(failed|rejected|refused|unprocessed|unsuccessful|invalid|errored)';
const TOKEN = '(token|cursor|marker|key)';
const LINK = '(link|url|uri|href|path)';

/** These tell a record, whose fields are its own data, from the envelope that a provider puts around data. */
export const RECORD = {
  id: anyOf('id uuid guid sid gid'),
  /** These suggest a record, but less surely than an id, since an error may also name what it is about. */
  label: anyOf('name title number key slug sku email url reference .+(id|uuid|number|name|arn)'),
  state: anyOf('status state'),
  /** In a `state`, these are about the request, and say nothing of a record. */
  noState: /^(error|fail|)$/,
  /** A name with its value, by which an envelope that has an `id` says that it is one. */
  listKind: anyOf(
    'resourcetypebundle objectlist type(hydra(paged)?collection|orderedcollection(page)?|collectionpage)',
  ),
  /** Beside these, a `total` is a sum of money. */
  money: anyOf(`currency(code)? subtotal (total)?(tax(es)?|vat|discounts?|shipping|amount|price|cost)(total|amount)?
    tip balance amountdue duedate (order|invoice|cart|receipt)(id|number|no|date)? customer(id)?`),
  amount: /price|amount|cost|total|quantity|qty|count$|value|votes|points|score|size|weight|hours/,
  /** A bare `total` in one of these is as likely a sum of money as a count. */
  sums: anyOf('totals? summary details'),
  /** In a list whose records have these, a bare `total` may be their sum with taxes. */
  price: /price|amount|cost|total|value|balance|currency/,
  envelope: anyOf(`${RECORDS} values? payload response body content list meta(data)? links? embedded extensions included
    ok (is)?success(ful)? succeeded stat(us)?(code|text|message|msg)? state code? (http|response|result|return|ret)(code|status)
    (err|error)s?(code|no|num|id|type|name|msg|messages?|text|description|details?|summary|info)? messages? msg reasons?
    details? description info warnings? hint (help|docs?|documentation|moreinfo)${LINK}? type kind object jsonrpc
    (request|trace|correlation|log|process|tracking|call|transaction)id (api)?version (server|request|response)?time(stamp)?
    took elapsed duration path method instance etag self${LINK}? odatacontext schemas? query q filters? sort(by)? order(by)?
    copyright attribution(text|html)? retryafter`),
};

export const ERROR = {
  /** False says that the request failed. */
  success: anyOf('ok (is|was)?success(ful)? succeeded'),
  /** Anything in these but "none" is an error. */
  field:
    anyOf(`(err|error)s? (err|error)(code|no|num|number|msg|messages?|text|string|description|details?|list|response|reason|info(rmation)?|collection)
    (has|is)errors? (user|validation|api)errors odataerror fault(string)? exception(message)? partialfailure(error|s)?`),
  /** In the reply to a write, these list or count what was not done. */
  undone:
    anyOf(`${UNDONE}(${RECORDS}|keys|ids|recipients|emails)? failures? (num|numberof|total)(failed|failures|errors|rejected)
    (${UNDONE}|failure|error)(record|entry|put|item|row)?s?count ${RECORDS}(failed|rejected) notfound
    not(created|updated|deleted|destroyed|added|sent)`),
  /** So do these, if they are lists. */
  undoneList: anyOf(`${UNDONE}.+ (?!last|ignore|retry|allow).+(errors|failures)`),
  /** False in the reply to a write says that it was not done, if that is all that the reply says. */
  done: anyOf('(is|was)?(accepted|acknowledged|applied|deleted|removed|saved|sent)'),
  /** A record may have these as false too, so they need a `cause` beside them. */
  doneIfCause: anyOf('(is|was)?(created|updated|inserted|added|imported|processed|delivered|queued|valid)'),
  /** These say why a write, or one of its items, was refused. */
  cause: anyOf(
    '(?!last|prev|max|ignore|custom|default|standard|.*onerror).*error(s|code|message|msg)? (fail(ure)?|reject(ion)?|refusal)(reason|code|message)',
  ),
  /** An item of a batch may have the status that it would have got alone. */
  itemStatus: anyOf('(http)?status(code)? httpcode'),
  /** What comes before this in the name of a cause says what failed. */
  causeWord: /error|fail|reject|refusal/,
  /** The record that a write made has one of these states if the write did not happen, even with no cause. */
  failedState: anyOf('failed declined refused rejected'),
  /** A write whose name starts with one of these asks for such a state. */
  refusingVerb: anyOf('decline refuse reject'),
  /** A write with such a name may be given the failed record, and asks for anything but its state. */
  secondTry: /re-?(try|send|run|submit|process|attempt)/i,
  /** A list of records may hold rejected ones for good reasons, so an item needs one of these. */
  failedItemState: anyOf('failed declined'),
  /** These list the replies to a batch of requests, each with a status and a body. */
  batch: anyOf('responses compositeresponse'),
  /** As the `code` of an error, these say that there is none. */
  noCode: /^(0|ok|success)$/i,
  failedStatus: /^[45]\d\d$/,
  /** These are about the request even where they lie within a record. */
  refusal: anyOf('(validation|user)errors'),
  /** In the reply to a read, this lists what was left out. */
  unread: anyOf('unprocessedkeys unreachable'),
  none: /^(0+|-|none|null|nil|false|ok|okay|n\/a|no[ _-]?errors?|success(ful(ly)?)?|succeeded)[.!]?$/i,
  /** These hold a word or a number for how the request went. */
  verdict: anyOf('stat(us)? result outcome ack response (status|result|response|return|ret|http)(code|status) code?'),
  /** These say what kind of thing the body is. */
  kind: anyOf('type typename object kind'),
  kindWord: anyOf('.*(error|exception)(response)?'),
  word: anyOf(`err (.*)error(s|ed)? fail(ed|ure)? partial(failure|success) nok notok ko false rejected (request|access)?denied
    unauthori[sz]ed unauthenticated forbidden invalid(request|key|apikey|token|parameters?|input)? badrequest notfound
    over(query|daily)limit ratelimit(ed|exceeded)? throttled`),
  /** In the reply to a write, these are a no as well. */
  writeWord: anyOf('refused declined partial partially(complete|completed|failed|successful|succeeded) .+witherrors'),
  /** A verdict in the provider's own words, such as `emailNotVerified`, once those are set apart. */
  denial:
    /\b(not(?! (modified|changed|needed|required|started|ready))|invalid|missing|denied|exceeded|insufficient|unauthori[sz]ed|unverified|unsupported|unavailable)\b/,
  /** A job that is asked for its state may well answer with this. */
  stateWord: anyOf('failed failure rejected invalid false'),
  message: anyOf('(status|error|err|result|ret)?(message|msg|text) reason details? description info'),
  complaint:
    /error\b|\b(fail(ed|ure)?|invalid|denied|unauthori[sz]ed|forbidden|not (found|allowed|authori[sz]ed)|missing|expired|exceeded|too many|required|unable|cannot|could not|no such|no [\w ]{1,30} (found|provided)|went wrong|bad (request|credentials)|rate limit(ed)?|not provided)\b/i,
  praise:
    /success|\b(no|0|without) (error|fail)|\b(deleted|removed|cleared|created|updated|saved|sent)\.?$(?<!\b(not|be) \w+\.?)/i,
  /** A section is a map within the envelope. These hold the verdict on the request. */
  section: anyOf('meta(data)? messages status (response)?header response(status|metadata)? .+response rsp'),
  /** The reply to a write has its verdict in these too. */
  writeSection: anyOf('data (?!last).*results? summary'),
  header: anyOf('amzfunctionerror amznerrortype grpcstatus errorcode'),
  /** A route that does one of these has errors as its data. */
  topic: /error|failure|exception|validat|lint/i,
  line: /^((error|err|fatal|failed|failure)( ?[:=|]| \d)|(failed|unable) to [^:\n]+:)[^\n]*$/i,
  /** The reply to a write is no document, so it is enough that it starts like this. */
  writeText: /^((failed|unable) to|could not|couldn't|cannot|error \w+ing|\w+ failed:) /i,
  /** PHP prints this when a script dies. */
  crash: /^(<br ?\/?>\s*)?(<b>|PHP )?(Fatal|Parse) error(<\/b>)?:/,
  /** Text in the form of a query string. With an `ACK`, as in PayPal's NVP, it reports on the request. */
  form: /^\w+=[^\s&]*(&[\w.]+=[^\n&]*)+$/,
  contentType: /problem\+(json|xml)/,
  xmlItem: /<(\w+:)?status>\s*HTTP\/[\d.]+ [45]\d\d/i,
};

export const XML = {
  start: /^\s*<[?!a-z_]/i,
  wrapper: anyOf('body .+(result|response)'),
};

export const WEB_PAGE = {
  /** In a route's headers, this says that a page is the answer that it expects. */
  asked: /html|form/i,
  password: /<input[^<>]*type\s*=\s*["']?password/i,
  heading: /<(title|h1)[^<>]*>([^<]*)/gi,
  obstacle:
    /\b((sign|log)[ -]?(in|on)|single sign|authenticat(e|ion required)|session (has )?expired|access denied|forbidden|unauthori[sz]ed|just a moment|attention required|captcha|(under|for|scheduled) maintenance|(service|temporarily) unavailable|bad gateway|(page|404) not found|server error)\b/i,
};

export const NOT_YET = {
  status: 202,
  ready: anyOf('jobcomplete (is)?ready'),
  /** The `name` of one of Google's long-running operations, which has `done: false` until it ends. */
  operation: /(^|\/)operations\//,
  word: anyOf('pending processing queued inprogress running generating computing notready notstarted accepted'),
  slot: anyOf(`${RECORDS} values? payload retryafter`),
};

/** `sure` names mean the same in any reply. `likely` ones count only in an envelope, as a record may have them too. */
export const MORE = {
  status: 206,
  /** True says that there is more, and false that this is the end. */
  flag: {
    sure: anyOf(`(has|is)?more(${RECORDS}|pages?)(available|remaining)? (has|is)more moreavailable hasnext(page)? istruncated
      moreitemsincollection exceededtransferlimit nextpage(exists|available) (can)?loadmore${RECORDS}? ${RECORDS}truncated
      hasadditional(${RECORDS}|pages)`),
    likely: anyOf('more truncated'),
  },
  /** A page that was not cut short may still have a next one, so these do not say that the list has ended. */
  aboutPage: anyOf('truncated (is)?complete found(oldest|newest)'),
  /** True says that records come before this page. */
  earlier: anyOf('hasprev(ious)?(page)?'),
  /** These speak of a list that `result` takes out, even where a record holds it. */
  ofTakenList: anyOf('truncated totalcount totalitems'),
  /** True says that something was left out, and false says nothing. */
  gap: anyOf('incomplete(results|search)? (is)?partial(results?)? timedout limit(reached|exceeded)'),
  /** False says that there is more, and true that this is the end. */
  end: {
    sure: anyOf('islast(page|batch)? lastpage endof(stream|list|results) listcomplete found(oldest|newest)'),
    likely: anyOf('last done (is)?complete'),
  },
  /** These hold the address of the next page, or a token for it. */
  next: {
    sure: anyOf(`next(page|pagination|paging|continuation|forward)?${TOKEN} next(page|records|results)(${LINK}|api|id|start)?
      nextlink odatanextlink next(offset|start|startat|startindex|max(tag)?id|batch|pagenumber) (ms)?continuation${TOKEN}?
      nextpageoffset opcnextpage sforcelocator lastevaluatedkey querymore${LINK} pagenext hydranext resumptiontoken next(?!sync).+marker
      next(range|pageparams|startingafter|afterid) (mscontinuation)?next(partition|row|start)key nextstart(position|row|record)`),
    likely:
      anyOf(`next${LINK}? after(${TOKEN}|${LINK})? (end|page|pagination|paging)?${TOKEN}(?<!^token|^key) scroll(id|param)
      bookmark continue startkey searchafter next(id|index|from|after|since|position) scrolltoken
      (nextset|older)${LINK}`),
  },
  /** Without this, the name of a token is that of the input that takes it. */
  nextPrefix: /^(opc|ms|sforce)?(next(page(?=offset))?|end)?/,
  /** In a `next`, these say that there is none. */
  noNext: /^(0|-1|false|null|none)$/i,
  /** As the status of a reply with no records, these say that there are none. */
  noRecords: /^((zero|no)[ _-]?(results?|records?|data|match(es)?)|empty|completed?|done)$/i,
  /** A `Link` header with one of these is about pages. */
  relations: ['prev', 'previous', 'first', 'last'],
  /** A remark beside a result that says that it is a part. */
  remark:
    /(?<!\b(not|no) )\b(truncated|more (results|items|records|rows|pages) (are )?(available|remain|exist)|(showing|only) (the )?(first|top) \d+|results? (is |are |was |were )?(limited to|incomplete))\b/i,
  countRemark: /\b(?:showing|returned|first) (?:\d+ ?(?:-|to) ?)?(\d+) (?:\w+ )?(?:out )?of (\d+)/i,
  /** A token in one of these is a cursor, though a number there is a place in the list. */
  opaque: anyOf('offset'),
  total: {
    sure: anyOf(`(i|hydra|opensearch|estimated|approximate)?total(number|num)?(of)?${RECORDS}(count|available|found|matched)?
      (results|items|records|rows)total odatacount numfound nbhits total(estimated|filtered|matching)${RECORDS}
      resultsizeestimate recordsfiltered itotaldisplayrecords numbermatched totaldocs total(hit|entry|element|object|match)count`),
    likely:
      anyOf(`total(count|size|setsize|number|available|found)? dataavailable count ${RECORDS}count (num|numberof)${RECORDS} found hits fullcount
      totalcountof.+ pagination(count|total) total(matched|matching|filtered|num) (hit|match|all|overall|filtered)count
      filtered${RECORDS}(count)? ${RECORDS}(found|matched|available) (estimated|approximate)(total|count|totalcount)
      total(rows|count)items matches records nb${RECORDS} (wp|pagination|paging)(total(count|${RECORDS})?|itemcount)`),
  },
  /** A count with one of these in its name is of the whole list, while a bare `count` may be of the page. */
  ofAll: /total|found|filtered|matched/,
  /** The endings that a list's name loses in that of its total, as `replies` does in `replyCount`. */
  listEnding: /(list|array)$/,
  plural: /(ies|y|e?s|e)$/,
  /** A total of what a filter let through, beside which the total of all says nothing. */
  filtered: /filtered|display/,
  /** A total that is sure to count records, though a list's wrapper lies between the two. */
  totalAbove: anyOf(`(num|numberof|total)${RECORDS} ${RECORDS}count totalcount`),
  /** An envelope may count other things than its list. */
  tally: anyOf('total.+(found|count) .+returned'),
  pages: anyOf(`(total|num|nb|noof|numberof|available)pages(count)? (total|pagination)?pages?count pages(total)?
    (last|max|total)page maxpages totalnumberofpages (wp|pagination|paging)totalpages`),
  remaining: anyOf(`remaining(${RECORDS}|count|itemcount) ${RECORDS}remaining`),
  /** A section is a map within the envelope. These describe its list. */
  section:
    anyOf(`(response|result|list|search)?meta(data)? pag(e|es|er|ing|ination|inator|eable)(info|data|meta|metadata|details|context)? links?
    cursors? (result|search)(info|information) info attr navigation additionaldata range hydraview .+(pagination|pageinfo)`),
  /** These speak of a list beside them if they hold no data of their own. */
  neighbour: anyOf(
    'success summary stats statistics status (response)?header search context details counts? totals? resultset extra',
  ),
  /** Within a section, these are sections too. */
  innerSection: anyOf('results? resultset counts?'),
  /** In these, even a record's `next` and `total` are about pages. */
  pagingSection: anyOf('pag(er|ing|ination|inator)(info|data|meta|metadata|details)? page(info|context)'),
  list: anyOf(`${RECORDS} values? list content collection edges nodes entry docs features members`),
  /** Lists that come with the main one. */
  sideList: anyOf(
    'errors? warnings? links? schemas sort(s|by)? filters? facets columns fields headers htmlattributions',
  ),
  /** With the names of `PAGING.size`, these say how many records a page may have. */
  size: anyOf('limit maxresults'),
  /** The sizes that providers give a page unasked. */
  usualSizes: [10, 15, 20, 25, 30, 50, 100, 200, 250, 500, 1000],
  /** A provider is not taken to give fewer unasked, except by a `confirm`. */
  smallestSize: 5,
  /** What `plainData` calls the sign that a list is as long as a page. */
  length: 'length',
  quantity: anyOf('quantity qty count units'),
};

/** Names that mean something else beside certain others. `dialects.ts` has the providers' reasons. */
export const DIALECT = {
  pageLength: anyOf('totalcount maxresults'),
  keyRange: anyOf('keys? (start|end)key'),
  files: anyOf('files attachments blobs layers assets artifacts'),
  bytes: /size|bytes/,
  outcome: anyOf('passed passes failed failures skipped succeeded errors errored pending'),
};

/**
 * Words that make a `confirm` doubt a list, wherever they stand in the name of a field or a header. They are too
 * unsure to refuse a read.
 */
export const HINT = {
  cursor: anyOf(
    'next cursors? continuation continue marker bookmark locator scroll after resume resumption older token',
  ),
  count: anyOf('total count length size found hits matches matched num records results available pages'),
  /** These count what is missing, or say by true that something is. */
  cut: anyOf('more remaining truncated partial incomplete limited capped clipped cut overflow exceeded omitted'),
  /** These say by false that something is missing. */
  end: anyOf('complete completed done finished final last end exhausted exhaustive all'),
  /** With one of these, a name is about something else. */
  other:
    anyOf(`rate .+limit calls quota credits? usage cost price amount tax cache content retry reset sync csrf xsrf auth
    access session request requests time ms seconds bytes tokens shards authentication security middleware`),
  /** A `Content-Range` that does not know its total. */
  openRange: /\d\/\*$/,
};

/** Limits in the text of a query. The first group of GraphQL's is the name under which the list comes back. */
export const QUERY = {
  name: anyOf('query q sql statement'),
  graphql: /\b(\w+)(?:\s*:\s*\w+)?\s*\([^()]*?\b(?:first|last|limit)\s*:\s*(\d+)/g,
  sql: /\b(?:limit|top|maxresults)\s+(\d+)/gi,
};

/** Inputs that hold others, of which some may be about pages. */
export const PAGING_HOLDER = anyOf('page paging pagination variables options params parameters query body request');

/** These may be a limit or a position, and may as well be a filter, such as the highest price. */
export const AMBIGUOUS_INPUT = anyOf('max top first last take count rows num n size start from');

/** The names of inputs, which a reply may also repeat. */
export const PAGING = {
  limit: anyOf(`limit max max${RECORDS} max(count|keys) top first last take count rows num n (num|numberof)${RECORDS}`),
  size: anyOf(`${RECORDS}?perpage page(size|len|length|limit) maxpagesize paginationlimit hitsperpage`),
  /** In a request this is a page size, and in a reply it may be anything. */
  bareSize: anyOf('size'),
  page: anyOf('(current)?page(number|num|no|index)? paginationpage'),
  offset: anyOf('(page)?offset skip startat'),
  /** These count from 0 or from 1, or are dates, so only the reply can say where the next page starts. */
  start: anyOf('start(index|position|row)? from'),
  cursor: anyOf(`(next|start|page|nextpage|pagination|continuation|skip)${TOKEN} cursor marker continuation bookmark`),
  /** Takes the id of the last record. */
  afterId: anyOf('startingafter afterid'),
  /** Takes a cursor, though a step may also use it as a filter. */
  after: anyOf('after'),
};
