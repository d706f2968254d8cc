// The actions of a write that are marked `commit`, and what became of the requests that they started.
import { describePlace } from './error.js';
import { identifyRequest, type Outgoing } from './outgoing.js';

export const MAY_BE_APPLIED = 'the last one there may have been applied';

export class Commits {
  /** How many have begun. */
  made = 0;
  /** The latest action, as the trace has it. */
  action = '';
  /** The recipe has a further action that may be a part of the write, and lack its mark. */
  mayGoOn = false;
  /** Whether a request that could write may leave now. It stays so until an action that is not marked. */
  isOpen = false;
  /** How many requests that could be the write have left since the latest commit. */
  started = 0;
  /** The site has taken a request of the write, whatever became of the rest. */
  wasAnswered = false;
  /** Why the write cannot be called done: what was refused, cut, or answered with an error since `commit`. */
  readonly doubts: string[] = [];
  /** By which commit each request was sent. */
  readonly #sent = new Map<string, number>();
  readonly #unknown = new Set<string>();
  /** Where the page has given up waiting for a request, since the latest commit. */
  readonly #abandoned = new Set<string>();
  #writes = 0;

  /** `limit` is how many the write may make. */
  constructor(readonly limit: number) {}

  /** An action is about to touch the page. One that is not marked may send nothing. */
  noteAction(commits: boolean): void {
    if (commits) {
      this.made += 1;
      this.started = 0;
      this.#abandoned.clear();
    }
    this.isOpen = commits;
  }

  /** Why a request that could write may not leave, although a commit is open. */
  findRepeat(request: Outgoing): string | undefined {
    if (this.#sent.has(identifyRequest(request))) return 'it was sent once already';
    return this.isUnknown(request) || this.followsAbandoned(request) ? MAY_BE_APPLIED : undefined;
  }

  isUnknown({ url }: Outgoing): boolean {
    return this.#unknown.has(describePlace(url));
  }

  /** The site still gets a request that a script has timed out, and the script may try again with a new nonce. */
  noteAbandoned({ url }: Outgoing): void {
    this.#abandoned.add(describePlace(url));
  }

  followsAbandoned({ url }: Outgoing): boolean {
    return this.#abandoned.has(describePlace(url));
  }

  /** A later commit that meant to send it again has not done its part. */
  wasSentByEarlierCommit(request: Outgoing): boolean {
    return (this.#sent.get(identifyRequest(request)) ?? this.made) < this.made;
  }

  /** One that is `harmless` is in `allowPost`, and so is no part of the write. */
  noteSent(request: Outgoing, harmless: boolean): void {
    this.#sent.set(identifyRequest(request), this.made);
    if (harmless) return;
    this.started += 1;
    this.#writes += 1;
  }

  /** The write has several parts: it has several commits, has sent several requests, or may yet send another. */
  get hasParts(): boolean {
    return this.limit > 1 || this.#writes > 1 || this.mayGoOn;
  }

  /** A script that tries again may put a new time or nonce into its request, so nothing more goes to that path. */
  markUnknown({ url }: Outgoing): void {
    this.#unknown.add(describePlace(url));
  }
}
