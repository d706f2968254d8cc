name: issues
steps:
  - id: issues
    do: list issues
    input: { owner: acme, repo: site }
    output: [{ number: integer, title: string, author: string, updated: string }]
