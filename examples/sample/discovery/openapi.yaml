openapi: 3.1.0
info: { title: The sample service, version: "3" }
paths:
  /repos/{owner}/{repo}/issues:
    parameters: &repository
      - { name: owner, in: path, required: true, schema: { type: string } }
      - { name: repo, in: path, required: true, schema: { type: string } }
    get: { operationId: repoIssues, summary: List a repository's issues }
  /repos/{owner}/{repo}/issues/pinned:
    parameters: *repository
    get: { operationId: repoPinnedIssues, summary: List a repository's pinned issues }
