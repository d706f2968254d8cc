// Route health, learned routes and the evidence of reads in DynamoDB.
import { sha256 } from '../../base/json.js';
import type { Memory } from '../../engine/ports.js';
import { EXPIRES, PREFIX } from './layout.js';
import { chooseShard, type Key, shards, type Table } from './table.js';

const partition = (kind: string, shard: string): string => `${PREFIX.memory}${kind}#${shard}`;
/** Hashed, because a key may be longer than DynamoDB's keys can be. */
const memoryKey = (kind: string, key: string): Key => ({ pk: partition(kind, chooseShard(key)), sk: sha256(key) });

export function dynamoMemory(table: Table): Memory {
  return {
    async get(kind, key) {
      const item = await table.get(memoryKey(kind, key));
      return item && JSON.parse(String(item.value));
    },
    put(kind, key, value, expires) {
      const lifetime = expires !== undefined && { [EXPIRES]: Math.ceil(expires / 1000) };
      return table.put({ ...memoryKey(kind, key), format: 1, key, value: JSON.stringify(value), ...lifetime });
    },
    delete: (kind, key) => table.delete(memoryKey(kind, key)),
    async list(kind) {
      const items = await Promise.all(shards.map((shard) => table.readPartition(partition(kind, shard))));
      const entries = items.flat().map(({ key, value }) => ({ key: String(key), value: JSON.parse(String(value)) }));
      return entries.sort((a, b) => (a.key < b.key ? -1 : 1));
    },
  };
}
