# The AoA reader at a size that a laptop can train: a small encoder, names, own mentions.
model: aoa-reader
encoder: sentence-transformers/all-MiniLM-L6-v2
train: $BIOMEDQA_DATA/pubcloze/train.jsonl.gz
dev: $BIOMEDQA_DATA/pubcloze/val.jsonl.gz
data_name: PubCloze
data_credit: PubMed abstracts (U.S. National Library of Medicine) with the entity annotations of the corpora in docs/data.md
lora_rank: 48
epochs: 5
batch_size: 32
encoder_lr: 1.0e-3
head_lr: 1.0e-3
clip: 5
