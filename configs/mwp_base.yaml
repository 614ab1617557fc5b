# Word problems with flan-t5-base on a CPU: the mwp_cpu recipe, on a third of its problems.
# The published training file includes ASDiv-A, which is for non-commercial use. For your own: train=FILE.
task: mwp
model: google/flan-t5-base
train: svamp:train
generated_share: 0.75
varied_share: 0.4

warmup_problems: 7200
critic_problems: 2800
interact_problems: 1000

learning_rate: 4e-4
batch_size: 16
trim_head: true
max_output: 32
beams: 6
critic_beams: 6
false_positive_rate: 0.05
