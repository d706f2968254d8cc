name: order
key: "{% 'order-' & $params.order %}"
params: { order: null, cents: 4200, to: Berlin, email: customer@shop.example, waitSeconds: 172800 }
steps:
  - id: order
    do: create order
    effect: write
    input: { order: "{% $params.order %}", cents: "{% $params.cents %}" }
    output: { id: string }
    undo: { do: cancel order, input: { id: "{% $output.id %}" }, output: { id: string } }

  - id: charge
    do: charge card
    effect: write
    input: { order: "{% $steps.order.id %}", cents: "{% $params.cents %}" }
    output: { id: string, cents: integer }
    checks: ["$output.cents = $input.cents"]
    undo: { do: refund charge, input: { id: "{% $output.id %}" }, output: { id: string } }

  # It has no `undo`, so once the order has shipped, the charge stands whatever happens next.
  - id: ship
    do: ship order
    effect: write
    input: { order: "{% $steps.order.id %}", to: "{% $params.to %}", notify: "{% $callback('delivered') %}" }
    output: { id: string, notify: string }
    checks: ["$output.notify = $input.notify"]

  - id: delivery
    wait: { signal: delivered, maxSeconds: "{% $params.waitSeconds %}" }
    output: { state: string }
    checks: ["$output.state = 'delivered'"]

  - id: notify
    do: send message
    effect: write
    input: { to: "{% $params.email %}", subject: "{% 'Order ' & $params.order & ' has arrived' %}" }
    output: { id: string }
    undo: none
