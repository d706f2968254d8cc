// Makes every connection of one attempt's browser. A host that is not named is reached only at a public address.
import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, isIP, type LookupFunction, type Socket } from 'node:net';
import { connect as connectSecurely } from 'node:tls';
import { hostAllowed } from '../../base/hosts.js';
import { isPublicAddress } from '../../system/addresses.js';
import { connectThroughProxy, findProxy } from './proxy.js';

const readName = ({ hostname }: URL): string => hostname.replace(/^\[|\]$/g, '');
const readPort = ({ port, protocol }: URL): number => Number(port || (protocol === 'https:' ? 443 : 80));
const keepPublic = (addresses: LookupAddress[]) => addresses.filter(({ address }) => isPublicAddress(address));

export class Connector {
  /** A named host had an address that is not public, or none. Its pages are for those inside that network, like an account's. */
  hasReachedPrivateHost = false;
  /** Each name is looked up once, so that it cannot pass a check with one address and then lead to another. */
  readonly #addresses = new Map<string, Promise<LookupAddress[]>>();
  readonly #publicOrigins = new Set<string>();

  constructor(
    private readonly hosts: readonly string[],
    private readonly signal: AbortSignal,
  ) {}

  /** Opens the way to a host that is not named, or says why not. */
  async admitPublic(url: URL): Promise<string | undefined> {
    if (this.hasReachedPrivateHost) return 'a site on a private network reaches only the hosts that are named';
    const addresses = await this.#resolve(url);
    if (addresses.length === 0) return 'no address was found for it';
    if (keepPublic(addresses).length === 0) return 'its address is not public, so it must be named';
    this.#publicOrigins.add(url.origin);
    return undefined;
  }

  /** A connection to the host and port of an http or https URL, with no TLS on it yet. */
  async connect(url: URL): Promise<Socket> {
    const isNamed = hostAllowed(url, this.hosts);
    if (!isNamed && !this.#publicOrigins.has(url.origin)) throw new Error("it is outside the route's hosts");
    const found = await this.#resolve(url);
    const socket = await this.#dial(url, isNamed ? found : keepPublic(found), isNamed);
    const isPublic = found.length > 0 && keepPublic(found).length === found.length;
    if (isNamed && !isPublic) this.hasReachedPrivateHost = true;
    return socket;
  }

  /** A connection on which Byway itself speaks HTTP. */
  async connectForRequest(url: URL): Promise<Socket> {
    const socket = await this.connect(url);
    if (url.protocol !== 'https:') return socket;
    const host = readName(url);
    const secure = connectSecurely({ socket, host, servername: isIP(host) ? undefined : host });
    return this.#whenReady(secure, 'secureConnect');
  }

  async #dial(url: URL, addresses: LookupAddress[], isNamed: boolean): Promise<Socket> {
    const [first] = addresses;
    const [host, port, proxy] = [readName(url), readPort(url), findProxy(url)];
    // A proxy would look the name up anew, so it is given the address that was checked.
    if (proxy) return connectThroughProxy(proxy, first && !isNamed ? first.address : host, port, this.signal);
    if (!first) throw new Error(`no address was found for ${host}`);
    const giveAddresses: LookupFunction = (_name, _options, give) => setImmediate(() => give(null, addresses));
    return this.#whenReady(
      connect({ host, port, lookup: giveAddresses, autoSelectFamily: true, noDelay: true }),
      'connect',
    );
  }

  async #whenReady(socket: Socket, event: string): Promise<Socket> {
    try {
      await once(socket, event, { signal: this.signal });
      return socket;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  }

  #resolve(url: URL): Promise<LookupAddress[]> {
    const name = readName(url);
    const addresses = this.#addresses.get(name) ?? lookup(name, { all: true }).catch(() => []);
    this.#addresses.set(name, addresses);
    return addresses;
  }
}
