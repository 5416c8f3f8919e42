"""What `kj help` tells a model: the verbs that it has a use for, in a few lines."""

ASKED_WITH: tuple[list[str], ...] = ([], ["help"], ["--help"], ["-h"], ["help", "all"], ["help", "--all"])

TEXT = """\
"." is this context. `help VERB` describes any verb. These run unasked, on you and your children:
  wait CHILD...                        the reply of the first to finish
  drive CHILD --prompt TEXT            prompt it, and return at once
  interrupt CHILD
  worktree diff|apply CHILD            see its changes, or bring them into your folder
  worktree remove CHILD --force        delete its copy of the folder
  ledger allow ID | deny ID --reason WHY    answer an ask that you review
  ps                                   who is working or waiting
  diff CONTEXT [--stat] | blame PATH   what was changed, and by whom
  job list . | job output . ID | job stop . ID
  task list .
  drift push . OTHER TEXT              send another context a message
  handoff note TEXT                    leave a note for your next context
  notify TEXT                          tell the person aloud
  search WORDS                         all past work
  sql QUERY                            alone, it lists the views"""
