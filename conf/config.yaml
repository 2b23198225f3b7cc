defaults:
  - _self_
  - act: aif
  - dataset: mnist
  - recipe: paper
  - model: cnn
  - launcher: local
  - experiment: null

seed: 0
epochs: null      # null takes the recipe's
lr: null
batch_size: null
init: standard    # standard or lsuv
train_size: null  # null takes every training image
image_size: null  # null takes the data's own, or the backbone's
device: auto      # auto, cpu, cuda or cuda:N
precision: auto   # auto, fp32 or bf16
compile: auto     # auto, true or false
jobs: auto
data_dir: null    # null takes $AIFBENCH_DATA, else the user's cache folder
out: results/runs
