# The list-qa starter: BIO tagging and start-end heads on the factoid starter's base model.
extends: factoid-starter
model: list-reader
method: combined
corrections: null
data_credit: >-
  Trained on the golden batches of BioASQ 1B to 5B and 7B, labelled by BioASQ's biomedical experts (Tsatsaronis et al.
  2015). Snippets and abstracts are from PubMed, courtesy of the U.S. National Library of Medicine.
data_terms: >-
  BioASQ's data is reported as CC BY 2.5, and its users register with BioASQ.
  The copyright of PubMed abstracts may rest with their publishers.

positives: 5
near_misses: 1
reranker_questions: 300
encoder_lr: 1e-3
head_lr: 2e-3
