const { env } = require('node:process');

module.exports = { list: () => ['BYWAY_TABLE', 'BYWAY_BUCKET', 'DESK'].filter((name) => name in env) };
