name: Refunds
inputs:
  - name: refunds.csv
    records: { order: string, amount: number, note?: string }
steps:
  - id: refund
    do: refund order
    effect: write
    each: $files."refunds.csv".records
    key: "{% $item.order %}"
    concurrency: 8
    approve: batch
    onFailure: continue
    input:
      order: "{% $item.order %}"
      amount: "{% $item.amount %}"
      note?: "{% $item.note %}"
      reference: "{% $key %}"
    output: { id: string }
    confirm:
      do: list refunds
      input: { order: "{% $input.order %}" }
      found: $output[reference = $key]
      absentAfterSeconds: 1
