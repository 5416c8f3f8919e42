"""The `kj` tree: one module for each noun. A module is imported only when one of its verbs is named."""

NOUNS = {
    "drive": "kaijutsu.verbs.turn",
    "wait": "kaijutsu.verbs.turn",
    "interrupt": "kaijutsu.verbs.turn",
    "say": "kaijutsu.verbs.block",
    "context": "kaijutsu.verbs.context",
    "fork": "kaijutsu.verbs.fork",
    "block": "kaijutsu.verbs.block",
    "stage": "kaijutsu.verbs.block",
    "drift": "kaijutsu.verbs.drift",
    "task": "kaijutsu.verbs.task",
    "cas": "kaijutsu.verbs.cas",
    "rc": "kaijutsu.verbs.rc",
    "preset": "kaijutsu.verbs.preset",
    "ledger": "kaijutsu.verbs.ledger",
    "backend": "kaijutsu.verbs.backend",
    "character": "kaijutsu.verbs.character",
    "whoami": "kaijutsu.verbs.character",
    "db": "kaijutsu.verbs.db",
}
