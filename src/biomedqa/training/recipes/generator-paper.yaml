# Yoon et al. 2021, section 2.4: BART fine-tuned on every (question, passage, exact answer). For a GPU.
# The paper names neither BART's size nor its training settings; these are usual ones.
model: answer-generator
encoder: facebook/bart-base
train: ["$BIOMEDQA_DATA/bioasq/golden/[1-7]B*.json"]
dev: ["$BIOMEDQA_DATA/bioasq/golden/8B*.json"]
test: ["$BIOMEDQA_DATA/bioasq/golden/9B*.json"]
data_name: BioASQ 8B golden
data_credit: Labelled by BioASQ's biomedical experts (Tsatsaronis et al. 2015).
data_terms: >-
  BioASQ's data is reported as CC BY 2.5, and its users register with BioASQ.
  The copyright of PubMed abstracts may rest with their publishers.
notes: >-
  Answers are generated, and can state things that no passage says. Check each against its evidence.
  The dev figures are without exact answers. Golden files hold about three times the snippets that competitors
  were given, and their references include participants' answers, so these are not leaderboard scores.

with_exact_answer: 0.9
beams: 4

epochs: 3
batch_size: 16
encoder_lr: 3e-5
