// The list of traces. It follows drafts.js in one script.

const PAGE_SIZE = 25;
const { lists, pack } = JSON.parse($("data").textContent);
const filters = { outcome: "Any outcome", verdict: "Any first verdict", kind: "Any flaw", stop: "Any stop reason" };
const tones = { fixed: "good", right: "good", broken: "bad", wrong: "bad", "stayed wrong": "plain" };
const unpacked = new Map();
let page = 0;
let latest = null; // The last drawing that was asked for. One that it overtakes is dropped.

function unpack(text) {
  const bytes = Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function packOf(run, name) {
  const id = `pack-${run}-${name}`;
  if (!unpacked.has(id)) unpacked.set(id, unpack($(id).textContent));
  return unpacked.get(id);
}

async function load(run, index) {
  return Object.assign((await packOf(run, Math.floor(index / pack)))[index % pack], lists[run][index]);
}

function drawTurn(turn, index, trace) {
  const { review } = turn;
  const tone = (at) => (review?.flagged[0] === at ? "flagged likeliest" : review?.flagged.includes(at) ? "flagged" : "");
  const step = (one, at) => make("li", tone(at), make("span", "number", `${at + 1}`), rich(one), stepScore(review?.stepScores[at]));
  const returned = index === trace.chosen && trace.turns.length > 1 && badge("returned", "");
  return make(
    "div",
    "turn",
    make("h3", "", turn.name, gradeBadge(turn.right), returned),
    thinkingOf(turn),
    make("ol", "steps", ...turn.steps.map(step)),
    make("div", "answer", "Answer", answerOf(turn)),
    review && drawReview(review, trace.reviewer),
    asWritten(turn),
  );
}

function drawBody(trace) {
  const facts = [likelyWrong(trace.pWrong), trace.unsure && "unsure", `stopped: ${trace.stop}`, trace.kind.join(", ")];
  const answers = ["Gold", rich(trace.gold), "Returned", answerOf(trace.turns[trace.chosen] ?? {})];
  return [
    make("div", "answer", ...answers.map((part, at) => make("div", at % 2 ? "" : "note", part)), make("span", "note", facts.filter(Boolean).join(" · "))),
    ...trace.notes.map((note) => make("p", "warning", note)),
    make("div", "turns", ...trace.turns.map((turn, index) => drawTurn(turn, index, trace))),
    drawSamples(trace.samples),
  ];
}

// A trace is drawn when it is first opened, with each list of steps scrolled to the one that was flagged.
function drawTrace(trace, index) {
  const summary = make("summary", "", badge(trace.outcome, tones[trace.outcome] ?? ""), make("span", "id", trace.id), rich(trace.question));
  const details = Object.assign(make("details", "trace", summary), { open: index === 0 });
  let chosen = false;
  summary.onclick = () => (chosen = true);
  details.ontoggle = () => {
    if (!details.open) return;
    if (details.children.length === 1) details.append(...drawBody(trace));
    for (const steps of details.querySelectorAll(".steps")) {
      steps.scrollTop = (steps.querySelector(".likeliest")?.offsetTop ?? 0) - steps.clientHeight / 3;
    }
    if (chosen) details.querySelector(".likeliest")?.scrollIntoView({ block: "nearest" });
  };
  return details;
}

// The address holds the file, the filters and the page, and all is drawn from it. So Back and Reload show one state.
const state = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function go(changes, how = "pushState") {
  const wanted = Object.entries({ ...state(), page: "", ...changes }).filter(([, value]) => value);
  history[how](null, "", `#${new URLSearchParams(wanted)}`);
  return draw();
}

function filtered(rows, wanted) {
  let shown = [...rows.keys()];
  for (const [id, all] of Object.entries(filters)) {
    const options = [...new Set(rows.flatMap((row) => row[id]))].sort();
    const chosen = options.includes(wanted[id]) ? wanted[id] : "";
    $(id).replaceChildren(new Option(all, ""), ...options.map((value) => new Option(value, value)));
    Object.assign($(id), { value: chosen, hidden: !options.length });
    if (chosen) shown = shown.filter((index) => [rows[index][id]].flat().includes(chosen));
  }
  return shown;
}

async function draw() {
  const wanted = (latest = state());
  const run = Object.keys(lists).includes(wanted.run) ? Number(wanted.run) : 0;
  document.querySelectorAll(".run").forEach((each, index) => (each.hidden = index !== run));
  if ($("run")) $("run").selectedIndex = run;
  const search = wanted.search ?? "";
  if ($("search").value !== search) $("search").value = search;
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  let shown = filtered(lists[run], wanted);
  if (words.length) {
    $("count").textContent = "Searching…";
    const texts = await packOf(run, "texts");
    if (wanted !== latest) return;
    shown = shown.filter((index) => words.every((word) => texts[index].includes(word)));
  }
  const number = Math.max(0, Math.min(parseInt(wanted.page) || 0, Math.ceil(shown.length / PAGE_SIZE) - 1));
  const traces = await Promise.all(shown.slice(number * PAGE_SIZE, (number + 1) * PAGE_SIZE).map((index) => load(run, index)));
  if (wanted === latest) drawList(traces, number, shown.length);
}

function drawList(traces, number, total) {
  page = number;
  const start = page * PAGE_SIZE;
  const [first, last, all] = [start + 1, start + traces.length, total].map((count) => count.toLocaleString("en"));
  $("list").replaceChildren(...traces.map(drawTrace));
  $("count").textContent = total ? `${first} to ${last} of ${all}` : "No trace matches";
  $("previous").disabled = page === 0;
  $("next").disabled = start + traces.length === total;
}

async function goToList(changes) {
  await go(changes);
  $("traces").scrollIntoView();
  $("list").querySelector("summary")?.focus({ preventScroll: true });
}

const unfiltered = Object.fromEntries(Object.keys(filters).map((id) => [id, ""]));
for (const id of Object.keys(filters)) $(id).addEventListener("change", () => go({ [id]: $(id).value }));
for (const button of document.querySelectorAll("[data-outcome]")) {
  button.addEventListener("click", () => goToList({ ...unfiltered, search: "", outcome: button.dataset.outcome }));
}
$("search").addEventListener("input", () => go({ search: $("search").value }, "replaceState"));
$("run")?.addEventListener("change", () => go({ ...unfiltered, run: $("run").value }));
$("previous").addEventListener("click", () => goToList({ page: page - 1 }));
$("next").addEventListener("click", () => goToList({ page: page + 1 }));
offerRawText($("raw"));
addEventListener("popstate", draw);
draw();
