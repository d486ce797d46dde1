# Yoon et al. 2021, section 2.3: BioBERT-large after MNLI, on snippets down-sampled to 1:1. For a GPU.
# The paper gives no learning rate, batch size or epochs; these are usual ones for BERT-large.
# This checkpoint's labels are unnamed, so training learns what they mean. If you know their order, set nli_labels.
model: yesno-classifier
encoder: dmis-lab/biobert-large-cased-v1.1-mnli
train: ["$BIOMEDQA_DATA/bioasq/golden/[1-7]B*.json"]
dev: ["$BIOMEDQA_DATA/bioasq/golden/8B*.json"]
test: ["$BIOMEDQA_DATA/bioasq/golden/9B*.json"]
data_name: BioASQ 8B golden
data_credit: Labelled by BioASQ's biomedical experts (Tsatsaronis et al. 2015).
data_terms: >-
  BioASQ's data is reported as CC BY 2.5, and its users register with BioASQ.
  The copyright of PubMed abstracts may rest with their publishers.

unit: passage
pooling: mean
as_statement: false
downsample: true
window_length: 384

epochs: 3
batch_size: 16
encoder_lr: 1e-5
