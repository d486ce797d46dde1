# The yesno-qa starter. It has the evidence starter's first stage, and then fits how sentences are pooled. The second
# stage teaches searching, which this task doesn't need, and costs its stances several points.
extends: evidence-starter
model: yesno-voter
maybe: false
stages: [{mix: stances}]
notes: >-
  The answer is always yes or no. Where no passage bears on the question, each votes "neither" and the score nears 0.5.
  Passages count alike whatever the size or quality of their study. BioASQ's golden files hold about three times the
  snippets that competitors were given, so scores on them are not leaderboard scores.
