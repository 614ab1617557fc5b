// The pieces of the page that only show what the server sent.

export const $ = (id) => document.getElementById(id);
export const percent = (share) => `${Math.round(share * 100)}%`;
export const draftName = (index) => (index ? `Revision ${index}` : "First draft");

export function make(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

export function stepButton(pieces, index, score) {
  const text = make("span", "text", ...pieces.map(([piece, changed]) => (changed ? make("mark", "", piece) : piece)));
  const button = make("button", "step", make("span", "number", `#${index}`), text, make("span", "tag"));
  if (score === undefined) return button;
  const meter = Object.assign(make("meter", ""), { value: score, low: 0.1, high: 0.3, optimum: 0 });
  const title = "How likely the critic finds it that this is the first flawed step";
  button.append(Object.assign(make("span", "score", meter, ` ${percent(score)}`), { title }));
  return button;
}

export function earlierDraft({ steps, feedback, missed }, index, onclick) {
  const line = (pieces, at) =>
    make("p", feedback.steps.includes(at) ? "flawed" : "", `#${at}  `, ...pieces.map(([piece]) => piece));
  const said = [feedback.words && `“${feedback.words}” `, ...feedback.parts.map((part) => make("span", "tag", part))];
  const verdict = make("p", "said", "You: ", ...(said.some(Boolean) ? said : ["wrong"]));
  const change = Object.assign(make("button", "", "Change verdict"), { onclick });
  const notice = missed && make("p", "notice", missed);
  return make("div", "earlier", change, make("h2", "", draftName(index)), notice, ...steps.map(line), verdict);
}

let listed = []; // A list of thousands is too slow to build again for every verdict.

export function showList(rows, visit) {
  const button = ({ id, question, p_wrong, state, shown }, index) => {
    const cells = { id, text: question, doubt: p_wrong === null ? "" : percent(p_wrong), state };
    const row = make("button", "row", ...Object.entries(cells).map(([name, text]) => make("span", name, text)));
    return Object.assign(row, { ariaCurrent: shown, onclick: () => visit(index) });
  };
  const shown = [...$("list").children];
  rows.forEach((row, index) => {
    const old = shown[index];
    if (!old) $("list").append(button(row, index));
    else if (JSON.stringify(row) !== JSON.stringify(listed[index])) old.replaceWith(button(row, index));
  });
  shown.slice(rows.length).forEach((old) => old.remove());
  listed = rows;
  $("list-title").textContent = `Problems${rows.some((row) => row.p_wrong !== null) ? ", and how likely each first draft is wrong" : ""}`;
  $("list").scrollTop = ($("list").querySelector("[aria-current=true]")?.offsetTop ?? 0) - 60;
}

export function showFinished({ outcomes, settled, commands, kept }) {
  const counts = { ...outcomes, ...(settled && { "settled by the critic": settled }) };
  const entry = ([name, count]) => make("div", "", make("dt", "", name), make("dd", "", count));
  const command = ([purpose, text]) => [make("h2", "", purpose), make("pre", "", text)];
  $("outcomes").replaceChildren(...Object.entries(counts).map(entry));
  $("commands").replaceChildren(...Object.entries(commands).flatMap(command));
  $("kept").textContent = kept;
}
