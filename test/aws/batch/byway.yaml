# The catalog of test/aws/inputs.full.test.ts. SHOP is the host and port of the test's own server.
routes:
  - id: refund
    does: refund order
    effect: write
    priceUsd: 0
    input: { order: string, amount: number }
    http: { method: POST, url: "http://${SHOP}/refunds" }
