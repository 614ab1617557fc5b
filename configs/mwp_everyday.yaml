# Everyday word problems on a laptop: real problems from GSM8K's solutions, beside those of mwp_cpu.
# The published training file includes ASDiv-A, which is for non-commercial use. For your own: train=FILE.
task: mwp
model: google/flan-t5-small
train: svamp:train
worked: gsm8k:train
worked_drafts: 3
worked_share: 0.3
generated_share: 0.36
everyday_share: 0.2
varied_share: 0.4
leave_out: puzzle
unfamiliar_size: 150

warmup_problems: 26000
critic_problems: 10000
interact_problems: 2500
own_drafts: true

learning_rate: 6e-4
batch_size: 24
trim_head: true
max_output: 32
beams: 6
critic_beams: 6
false_positive_rate: 0.15
unsure_above: 0.22  # Under it, four in five answers are right in far ASDiv's calibration half.
