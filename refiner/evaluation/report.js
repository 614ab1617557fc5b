"use strict";
// Whatever comes from a trace enters the page as a text node, never as HTML.

const PAGE_SIZE = 25;
const byId = (id) => document.getElementById(id);
const runs = JSON.parse(byId("data").textContent);
const filters = {
  outcome: { all: "Any outcome", values: (trace) => [trace.outcome] },
  kind: { all: "Any flaw", values: (trace) => trace.kinds },
  stop: { all: "Any stop reason", values: (trace) => [trace.stop] },
};
let page = 0;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

const badge = (text, className) => element("span", `badge ${className}`, text);

function searchText(trace) {
  const stepText = (step) => step.map(([text]) => text).join("");
  const turnText = (turn) => [...turn.steps.map(stepText), turn.answer, turn.review?.text];
  trace.searchText ??= [trace.id, trace.question, ...trace.notes, ...trace.turns.flatMap(turnText)]
    .join("\n")
    .toLowerCase();
  return trace.searchText;
}

function drawReview(review, reviewer) {
  const score = review.pWrong === null ? "" : `p(wrong) ${Number(review.pWrong).toFixed(2)}`;
  const steps = review.stepScores.length ? "; beside each step, the chance that it is the first flawed one" : "";
  const verdict = element("b", "", `${reviewer}: ${review.verdict}`);
  return element("p", "review", verdict, review.text, element("i", "", score && score + steps));
}

function drawStepScore(score) {
  const node = element("span", "score", `${Math.round(100 * score)}%`);
  node.style.setProperty("--score", score);
  return node;
}

function drawTurn(turn, index, trace) {
  const steps = turn.steps.map((pieces, step) => {
    const text = pieces.map(([piece, changed]) => (changed ? element("mark", "", piece) : piece));
    const score = turn.review?.stepScores[step];
    const flagged = turn.review?.steps.includes(step);
    return element("li", flagged ? "flagged" : "", score !== undefined && drawStepScore(score), ...text);
  });
  const list = element("ol", "", ...steps);
  list.start = 0;
  const heading = element(
    "h3",
    "",
    turn.escalated ? "Escalated" : index ? `Revision ${index}` : "Draft",
    turn.right ? badge("right", "fixed") : badge("wrong", "broken"),
    turn.cutOff && badge("cut off", "broken"),
    index === trace.chosen && badge(trace.unsure ? "returned, unsure" : "returned", "stayed-right"),
  );
  const answer = element("p", "", turn.answer ? `Answer: ${turn.answer}` : "No answer");
  const samples = turn.samples.length && element("p", "note", `Its samples answered ${turn.samples.join(", ")}`);
  return element("div", "turn", heading, list, answer, samples, turn.review && drawReview(turn.review, trace.reviewer));
}

function drawTrace(trace) {
  const flaws = trace.kinds.length ? ` · First draft: ${[...new Set(trace.kinds)].join(", ")}` : "";
  const facts = `Gold: ${trace.gold} · Returned: ${trace.answer || "no answer"} · Stopped: ${trace.stop}${flaws}`;
  const summary = element(
    "summary",
    "",
    badge(trace.outcome, trace.outcome.replace(" ", "-")),
    element("span", "id", trace.id),
    element("span", "question", trace.question),
  );
  return element(
    "details",
    "",
    summary,
    element("p", "note", facts),
    ...trace.notes.map((note) => element("p", "warning", note)),
    element("div", "turns", ...trace.turns.map((turn, index) => drawTurn(turn, index, trace))),
  );
}

// The address holds the file, the filters and the page, and all is drawn from it. So Back and Reload show one state.
const state = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function go(changes, how = "pushState") {
  const wanted = Object.entries({ ...state(), page: "", ...changes }).filter(([, value]) => value);
  history[how](null, "", `#${new URLSearchParams(wanted)}`);
  draw();
}

function draw() {
  const wanted = state();
  const run = Object.keys(runs).includes(wanted.run) ? Number(wanted.run) : 0;
  document.querySelectorAll(".run").forEach((each, index) => (each.hidden = index !== run));
  if (byId("run")) byId("run").selectedIndex = run;
  const search = wanted.search ?? "";
  if (byId("search").value !== search) byId("search").value = search;
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  let shown = runs[run].filter((trace) => words.every((word) => searchText(trace).includes(word)));
  for (const [id, { all, values }] of Object.entries(filters)) {
    const options = [...new Set(runs[run].flatMap(values))].sort();
    const chosen = options.includes(wanted[id]) ? wanted[id] : "";
    byId(id).replaceChildren(new Option(all, ""), ...options.map((value) => new Option(value, value)));
    byId(id).value = chosen;
    if (chosen) shown = shown.filter((trace) => values(trace).includes(chosen));
  }
  drawList(shown, parseInt(wanted.page) || 0);
}

function drawList(shown, number) {
  page = Math.max(0, Math.min(number, Math.ceil(shown.length / PAGE_SIZE) - 1));
  const start = page * PAGE_SIZE;
  const end = Math.min(start + PAGE_SIZE, shown.length);
  const [first, last, total] = [start + 1, end, shown.length].map((count) => count.toLocaleString("en"));
  byId("list").replaceChildren(...shown.slice(start, end).map(drawTrace));
  byId("list").querySelector("details")?.setAttribute("open", "");
  byId("count").textContent = shown.length ? `${first} to ${last} of ${total}` : "No trace matches";
  byId("previous").disabled = page === 0;
  byId("next").disabled = end === shown.length;
}

function goToList(changes) {
  go(changes);
  byId("traces").scrollIntoView();
}

const unfiltered = { outcome: "", kind: "", stop: "" };
for (const id of Object.keys(filters)) byId(id).addEventListener("change", () => go({ [id]: byId(id).value }));
for (const button of document.querySelectorAll("[data-outcome]")) {
  button.addEventListener("click", () => goToList({ ...unfiltered, search: "", outcome: button.dataset.outcome }));
}
byId("search").addEventListener("input", () => go({ search: byId("search").value }, "replaceState"));
byId("run")?.addEventListener("change", () => go({ ...unfiltered, run: byId("run").value }));
byId("previous").addEventListener("click", () => goToList({ page: page - 1 }));
byId("next").addEventListener("click", () => goToList({ page: page + 1 }));
addEventListener("popstate", draw);
draw();
