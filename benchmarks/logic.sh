#!/usr/bin/env bash
# Logic from the paper's 1,000 training puzzles, as they are and varied by rule: benchmarks/logic.sh FOLDER
set -euo pipefail
varied=(generated_share=0 varied_share=0.9)

refiner reproduce --out "$1/plain" --task snlr --limit 2000 preset=snlr_cpu generated_share=0
# The manual's figure is from a first run whose variation renamed and shuffled, and changed no fact.
refiner train snlr_cpu --out "$1/first" "${varied[@]}" dev_size=400 \
  warmup_problems=9000 critic_problems=1000 interact_problems=400
refiner reproduce --out "$1/varied" --task snlr --seeds 1 --limit 2000 preset=snlr_cpu "${varied[@]}" dev_size=200 \
  model="$1/first/generator" learning_rate=5e-4 warmup_problems=2000 critic_problems=300 interact_problems=100
