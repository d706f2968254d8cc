# Routes that are functions, and a job with a schedule, for the emulated stack.
accounts:
  desk: { secret: "secretsmanager:byway/desk" }
webhook: { url: "${HOOK_URL}", secret: "secretsmanager:byway/hook" }
routes:
  - { id: file, does: file ticket, account: desk, effect: write, priceUsd: 0, run: ./tools.ts#file }
  - { id: full, does: book room, effect: write, priceUsd: 0, run: ./tools.ts#refuse }
  - { id: slow, does: send later, effect: write, priceUsd: 0, timeoutSeconds: 8, run: ./tools.ts#hang }
  - { id: large, does: export all, effect: write, priceUsd: 0, run: ./tools.ts#exportAll }
  - { id: broken, does: list variables, effect: read, priceUsd: 0, run: ./broken.mjs#list }
  - { id: variables, does: list variables, effect: read, priceUsd: 0, run: ./variables.cjs#list }
