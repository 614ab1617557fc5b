# Our recipe on the paper's training file alone, with no generated stories: the like for like comparison.
# The published training file includes ASDiv-A, which is for non-commercial use.
task: mwp
model: google/flan-t5-base
train: svamp:train
varied_share: 0.6

warmup_problems: 5000
critic_problems: 800
interact_problems: 200

learning_rate: 4e-4
batch_size: 16
trim_head: true
max_output: 32
beams: 6
critic_beams: 6
false_positive_rate: 0.15
