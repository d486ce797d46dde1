# Yoon et al.'s list system: BioBERT with IO tags, and no threshold search or count rule.
# Add `--abstracts EXPORT...` for the paper's full-abstract setting. The paper gives no hyperparameters.
extends: factoid-paper
model: list-reader
method: io
threshold: 0.5
count_rule: false
corrections: null
data_credit: >-
  Trained on the golden batches of BioASQ 1B to 5B and 7B, labelled by BioASQ's biomedical experts (Tsatsaronis et al. 2015).
  Snippets are from PubMed, courtesy of the U.S. National Library of Medicine.
data_terms: >-
  BioASQ's data is reported as CC BY 2.5, and its users register with BioASQ.
  The copyright of PubMed abstracts may rest with their publishers.

epochs: 5
encoder_lr: 3e-5
head_lr: 1e-3
