// Tells a request that never left this machine from one that may have arrived.

const NO_CONNECTION = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$/;
/** Only the errors of a handshake. Any other of TLS can come in the middle of a reply. */
const NO_HANDSHAKE =
  /^CERT_(HAS_EXPIRED|NOT_YET_VALID|REVOKED|UNTRUSTED)$|SELF_SIGNED_CERT|^UNABLE_TO_(GET_ISSUER_CERT|VERIFY_LEAF)|^ERR_(SSL|TLS)_.*(CERT|HANDSHAKE|WRONG_VERSION_NUMBER)/;
const DEEPEST_CAUSE = 5;

/** Whether the error, or one that caused it, shows that no connection was made. */
export function neverConnected(error: unknown, depth = 0): boolean {
  const { code, syscall, cause }: Partial<NodeJS.ErrnoException> = Object(error);
  // A host can also become unreachable while its reply is awaited.
  if (syscall === 'read' || syscall === 'write') return false;
  if (NO_CONNECTION.test(String(code)) || NO_HANDSHAKE.test(String(code))) return true;
  return cause !== undefined && depth < DEEPEST_CAUSE && neverConnected(cause, depth + 1);
}
