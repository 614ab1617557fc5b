# GSM8K on a laptop. A model this small solves almost none of it: the run is for its critic, which reads a draft
# together with the built-in verifier's evidence, and learns from published real drafts and rule-made flaws.
task: gsm8k
model: google/flan-t5-small
train: gsm8k:train
dev_size: 100

critic_kind: fitted
warmup_problems: 600
critic_problems: 4000
interact_problems: 64
critic_mistakes: 0
interact_mistakes: 0

learning_rate: 5e-4
batch_size: 8
max_output: 160
beams: 1
