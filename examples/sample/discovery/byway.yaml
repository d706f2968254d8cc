# One route written by hand, and the description of the sample service's next version, with no mapping.
routes:
  - id: api-v2
    does: list issues
    effect: read
    priceUsd: 0
    input: { owner: string, repo: string }
    http: { url: "${SAMPLE_URL:-http://127.0.0.1:7677}/v2/repos/{owner}/{repo}/issues" }

sources:
  - { id: v3, openapi: openapi.yaml, baseUrl: "${SAMPLE_URL:-http://127.0.0.1:7677}/v3", priceUsd: 0 }
