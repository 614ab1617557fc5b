#!/usr/bin/env bash
# The SVAMP tables of docs/results.md, from nothing: benchmarks/svamp.sh RUN [TRAIN_FILE TEST_FILE]
# The other runs and the traces go beside RUN. Every step resumes, so run it again after an interruption.
set -euo pipefail
run=$1 train=${2:-svamp:train} test=${3:-svamp:test}
traces=$run-traces
mkdir -p "$traces"

train() { # SUFFIX SETTING...
  refiner train mwp_cpu "train=$train" "${@:2}" --out "$run$1"
}
row() { # SUFFIX NAME FLAG...
  refiner infer --run "$run$1" --input "$test" --out "$traces/$2.jsonl" "${@:3}"
}
table() { # NAME...; the others are compared with the first
  local files=("${@/#/$traces/}")
  refiner eval "${files[@]/%/.jsonl}" --gold "$test"
}

train ""
grep -q '"format": 2' "$run/calibration.json" || { echo "$run has an earlier release's critic: choose another RUN" >&2; exit 2; }
row "" trained --critic trained
refiner eval "$traces/trained.jsonl" --gold "$test" --html "$traces/report.html"

# Controls. The longer generator goes on from the warm-up, as the critic does, for the critic's training time.
train -longer "model=$run/warmup" seed=2 warmup_problems=18000 "start_from=$run" stages=warmup,interact,calibrate
row -longer longer-checks --critic checks
row "" checks --critic checks
row "" trained-blanked --critic trained --blank-feedback
row "" vote --critic none --samples 5
row "" vote-checks --critic checks --samples 5
row "" oracle --critic oracle
row "" oracle-blanked --critic oracle --blank-feedback
table trained longer-checks checks trained-blanked vote vote-checks oracle oracle-blanked
row -longer longer-trained --critic trained
table longer-trained longer-checks

# One revision, where the feedback's words count most.
for critic in trained oracle; do
  row "" "$critic-1" --critic "$critic" --turns 1
  row "" "$critic-1-blanked" --critic "$critic" --turns 1 --blank-feedback
  table "$critic-1" "$critic-1-blanked"
done

# Ablations of the generator's training.
train -no-feedback "start_from=$run" stages=interact,calibrate feedback=none
train -no-exploration "start_from=$run" stages=interact,calibrate interact_mistakes=0
for name in no-feedback no-exploration; do
  row "-$name" "$name" --critic trained
done
table trained no-feedback no-exploration

# Whole runs: another seed, and the training file alone.
train -seed-1 seed=1
train -file generated_share=0 warmup_problems=5250 critic_problems=2000 interact_problems=750
for name in seed-1 file; do
  row "-$name" "$name" --critic trained
  row "-$name" "$name-checks" --critic checks
  table "$name" "$name-checks"
done
