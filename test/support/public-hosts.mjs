// Lets loopback servers stand for public hosts, by replacing the two functions with which a browser's connections
// are made. No name is looked up and nothing leaves the machine. For the built command, load this with `--import`
// and put the table into TEST_PUBLIC_HOSTS.
import dns from 'node:dns';
import { syncBuiltinESMExports } from 'node:module';
import net from 'node:net';

/** Any address will do that counts as public, since none is ever connected to. */
export const PUBLIC_ADDRESS = '198.52.100.7';

/**
 * `hosts` has, by name, the `port` of its loopback server, and may have the `answers` that its lookups give in turn.
 * `dialled` lists each name with the address that Byway chose for it.
 */
export function pretendPublic(hosts) {
  const [realLookup, realConnect] = [dns.promises.lookup, net.connect];
  const dialled = [];
  const isLocal = (name = 'localhost') => name === 'localhost' || name === '127.0.0.1';
  dns.promises.lookup = async (name, options) => {
    if (isLocal(name)) return realLookup(name, options);
    if (!Object.hasOwn(hosts, name)) throw new Error(`${name} is not one of the test's hosts`);
    const { answers = [PUBLIC_ADDRESS] } = hosts[name];
    const address = answers.length > 1 ? answers.shift() : answers[0];
    return [{ address, family: net.isIP(address) }];
  };
  net.connect = (options, ...rest) => {
    if (isLocal(options.host)) return realConnect(options, ...rest);
    if (!Object.hasOwn(hosts, options.host)) throw new Error(`${options.host} is not one of the test's hosts`);
    options.lookup?.(options.host, { all: true }, (_, [{ address }]) => dialled.push(`${options.host} ${address}`));
    const { port, answers = [PUBLIC_ADDRESS] } = hosts[options.host];
    const socket = realConnect({ host: '127.0.0.1', port }, ...rest);
    return Object.defineProperty(socket, 'remoteAddress', { value: answers[0] });
  };
  syncBuiltinESMExports();
  const restore = () => {
    [dns.promises.lookup, net.connect] = [realLookup, realConnect];
    syncBuiltinESMExports();
  };
  return { dialled, restore };
}

if (process.env.TEST_PUBLIC_HOSTS) pretendPublic(JSON.parse(process.env.TEST_PUBLIC_HOSTS));
