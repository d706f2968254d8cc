schedule: { cron: "30 2 * * *", timezone: Europe/Berlin }
steps:
  - { id: file, do: file ticket, effect: write, approve: true, input: { title: Nightly } }
