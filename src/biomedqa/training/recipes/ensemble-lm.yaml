# The starter, with a language model's second opinion where it is unsure. Only the weighting MLP is trained.
model: weighted-ensemble
readers: [cloze-qa, HuggingFaceTB/SmolLM2-135M]
shortlist: 0.05
# The starter is too sure of the abstracts that it trained on, so the MLP is fitted on others.
train: $BIOMEDQA_DATA/pubtator/val.pubtator.gz
dev: $BIOMEDQA_DATA/pubcloze/val.jsonl.gz
data_name: PubCloze
data_credit: >-
  PubMed abstracts, courtesy of the U.S. National Library of Medicine, with entity annotations from NCBI's PubTator
  and from the makers of ChemDisGene, BC5CDR, BioRED, tmVar3, NCBI Disease, NLM-Gene, GNormPlus, Species-800 and
  BioCreative VI PM
data_terms: >-
  ChemDisGene is CC0, and BioCreative VI PM is a work of the US Government. The other annotations came from
  repositories under MIT or Apache-2.0, or with no licence stated.
  The copyright of PubMed abstracts may rest with their publishers.
notes: >-
  The MLP was fitted on a sample of dev's abstracts. The language model learnt from web text, which may hold some of
  the abstracts that it is scored on.
filters: none
max_examples: 400
epochs: 10
batch_size: 32
head_lr: 2.0e-3
