// Which IP addresses are public. Plain HTTP jobs ask this too, so it loads no library.
import { BlockList, isIPv4, isIPv6 } from 'node:net';

const findFamily = (address: string) => (isIPv4(address) ? 'ipv4' : 'ipv6');

function listRanges(ranges: string): BlockList {
  const list = new BlockList();
  for (const range of ranges.split(/\s+/)) {
    const [address = '', bits] = range.split('/');
    list.addSubnet(address, Number(bits), findFamily(address));
  }
  return list;
}

/** Multicast, and the ranges that IANA sets aside for special purposes. */
const SPECIAL = listRanges(`0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24
  192.0.2.0/24 192.31.196.0/24 192.52.193.0/24 192.88.99.0/24 192.168.0.0/16 192.175.48.0/24 198.18.0.0/15
  198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 2001::/23 2001:db8::/32 2002::/16 2620:4f:8000::/48 3fff::/20`);
const GLOBAL_IPV6 = listRanges('2000::/3');

/** An IPv6 address that wraps an IPv4 one is not public, whichever it wraps. */
export function isPublicAddress(address: string): boolean {
  const isAssigned = isIPv4(address) || (isIPv6(address) && GLOBAL_IPV6.check(address, 'ipv6'));
  return isAssigned && !SPECIAL.check(address, findFamily(address));
}
