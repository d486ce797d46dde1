"use strict";
// The review page. A paper's text only ever reaches the page as text nodes.
const $ = (id) => document.getElementById(id);
const { about, rows } = JSON.parse($("data").textContent);
const columns = about.empty.columns;
const body = document.querySelector("tbody");
const STEP = 100; // rows drawn at a time
const STORE = `biomedqa-review-1:${location.pathname}`;

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}
function link(text, href) {
  return Object.assign(element("a", text), { href, target: "_blank", rel: "noreferrer" });
}

// Python counts characters where JavaScript counts UTF-16 units.
for (const row of rows) {
  row.paper = Object.fromEntries(about.paperHeaders.map((name, at) => [name, row.values[at]]));
  if (!/[\ud800-\udbff]/.test(row.text)) continue;
  const characters = Array.from(row.text);
  for (const quote of row.cells.flatMap((cell) => cell.quotes)) {
    for (const name of ["start", "end", "from", "to"]) quote[name] = characters.slice(0, quote[name]).join("").length;
  }
}

// Work is kept as corrections, by paper and column, so it also survives a table that is made again.
function stored() {
  try {
    return JSON.parse(localStorage.getItem(STORE)) ?? {};
  } catch {
    $("problem").hidden = false;
    return edits;
  }
}
let edits = {};
edits = stored();
const nameOf = (paper, column) => JSON.stringify([paper.pmid || [paper.doi, paper.title, paper.year], column]);
const seen = new Set();
for (const row of rows) {
  // Two papers with one title and no identifier must not share their corrections.
  const twin = seen.has(nameOf(row.key, "")) ? row.text.slice(-80) : "";
  seen.add(nameOf(row.key, ""));
  row.names = columns.map((column) => nameOf(row.key, column.name) + twin);
}

function cellAt(row, at) {
  const made = row.cells[at];
  const edit = edits[row.names[at]];
  // A correction that has since come in from a file is newer than the one kept here.
  if (!edit || (made.review && made.answer !== edit.was)) return made;
  const quotes = edit.quotes.flatMap((quote) => {
    const from = row.text.indexOf(quote.sentence);
    const start = from + quote.at;
    const known = made.quotes.find((one) => one.from === from);
    return from < 0 ? [] : [{ ...known, from, to: from + quote.sentence.length, start, end: start + quote.text.length }];
  });
  const status = edit.answer ? "filled" : made.status === "filled" ? "not reported" : made.status;
  return { answer: edit.answer, review: edit.review, status, quotes, score: null, doubtful: false, note: "" };
}
const shownText = (cell) => cell.answer || cell.status;
const quoted = (row, quote) => ({
  text: row.text.slice(quote.start, quote.end),
  sentence: row.text.slice(quote.from, quote.to),
  at: quote.start - quote.from,
});

let view = rows;
let drawn = 0;
let chosen = { row: rows[0], at: 0 };
let order = null;

function keep(edit) {
  const { row, at } = chosen;
  edits = stored(); // another tab may have added some
  if (edit) edits[row.names[at]] = { ...edit, paper: row.key, column: columns[at].name, was: row.cells[at].answer };
  else delete edits[row.names[at]];
  try {
    localStorage.setItem(STORE, JSON.stringify(edits));
  } catch {
    $("problem").hidden = false;
  }
  if (row.line) drawCell(row.line.cells[at + 1], row, at);
  showPaper();
  showProgress();
}
function review(kind, answer, quotes) {
  keep({ review: kind, answer, quotes: quotes.map((quote) => quoted(chosen.row, quote)) });
}
function accept() {
  const cell = cellAt(chosen.row, chosen.at);
  review(cell.review || "accepted", cell.answer, cell.quotes);
}
function quoteAround(text, start, end) {
  const before = [...text.slice(0, start).matchAll(/[.?!]\s+(?=[A-Z])|\n/g)].pop();
  const after = text.slice(end).match(/[.?!](?=\s+[A-Z]|\s*$)|(?=\n)|$/);
  return { start, end, from: before ? before.index + before[0].length : 0, to: end + after.index + after[0].length };
}
function typeAnswer() {
  const { row, at } = chosen;
  const cell = cellAt(row, at);
  const answer = $("answer").value.trim();
  if (answer === cell.answer) return;
  const quotes = answer.split(";").flatMap((part) => {
    const item = part.trim();
    const whole = new RegExp(`(?<![\\w.])${item.replace(/[^\w\s]/g, "\\$&")}(?!\\w|\\.\\d)`, "gi");
    const starts = item ? [...row.text.matchAll(whole)].map((found) => found.index) : [];
    const near = starts.find((start) => cell.quotes.some((quote) => quote.from <= start && start < quote.to));
    const start = near ?? (starts.length === 1 || item.length > 4 ? starts[0] : undefined);
    return start === undefined ? [] : [quoteAround(row.text, start, start + item.length)];
  });
  review(answer ? "corrected" : "cleared", answer, quotes);
}
function takeSelection(event) {
  const selection = getSelection();
  if (selection.isCollapsed || !$("text").contains(selection.getRangeAt(0).commonAncestorContainer)) return;
  const range = selection.getRangeAt(0);
  const before = new Range();
  before.setStart($("text"), 0);
  before.setEnd(range.startContainer, range.startOffset);
  const picked = range.toString();
  const start = before.toString().length + picked.length - picked.trimStart().length;
  const words = picked.trim();
  if (!words) return;
  const cell = cellAt(chosen.row, chosen.at);
  const quote = quoteAround(chosen.row.text, start, start + words.length);
  const adds = event.shiftKey && columns[chosen.at].kind === "list" && cell.answer;
  const top = $("text").scrollTop;
  selection.removeAllRanges();
  review("corrected", adds ? `${cell.answer}; ${words}` : words, adds ? [...cell.quotes, quote] : [quote]);
  $("text").scrollTop = top;
  chosen.row.line?.cells[chosen.at + 1].focus({ preventScroll: true });
}

function drawCell(box, row, at) {
  const cell = cellAt(row, at);
  const kind = columns[at].field === "main_finding" ? "long" : columns[at].kind === "number" ? "number" : "";
  box.className = [kind, cell.review ? "reviewed" : cell.doubtful ? "doubtful" : "", cell.answer ? "" : "empty"].join(" ");
  box.replaceChildren(element("div", shownText(cell), "clamp"));
}
function drawUpTo(count) {
  for (const row of view.slice(drawn, count)) {
    const { paper } = row;
    const head = element("th");
    head.append(element("b", `${paper["First author"].split(",")[0] || paper.PMID} ${paper.Year} `));
    if (paper.Flags) head.append(element("span", paper.Flags, /Retracted|concern/.test(paper.Flags) ? "warning" : "faint"));
    head.append(element("div", paper.Title, "clamp faint"));
    row.line = body.insertRow();
    row.line.append(head);
    columns.forEach((_, at) => {
      const box = Object.assign(row.line.insertCell(), { tabIndex: -1, onclick: () => choose(row, at) });
      drawCell(box, row, at);
    });
  }
  drawn = Math.max(drawn, Math.min(count, view.length));
  $("more").hidden = drawn === view.length;
}
function draw() {
  const words = $("search").value.toLowerCase().split(/\s+/);
  const tests = {
    all: () => true,
    doubtful: (cells) => cells.some((cell) => cell.doubtful),
    open: (cells) => cells.some((cell) => !cell.review),
    reviewed: (cells) => cells.some((cell) => cell.review),
  };
  view = rows.filter((row) => {
    const cells = columns.map((_, at) => cellAt(row, at));
    const text = [...row.values, ...cells.map((cell) => cell.answer)].join(" ").toLowerCase();
    return tests[$("show").value](cells) && words.every((word) => text.includes(word));
  });
  if (order) {
    const { compare } = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
    const value = (row) => (order.at < 0 ? `${row.paper["First author"]} ${row.paper.Year}` : cellAt(row, order.at).answer);
    view.sort((a, b) => !value(a) - !value(b) || order.sign * compare(value(a), value(b)));
  }
  for (const row of rows) row.line = null;
  body.replaceChildren();
  drawn = 0;
  drawUpTo(STEP);
  if (view.length) choose(view[0], chosen.at, false);
  showProgress();
}
function showProgress() {
  let reviewed = 0;
  let doubtful = 0;
  for (const row of rows) {
    columns.forEach((_, at) => {
      const cell = cellAt(row, at);
      reviewed += Boolean(cell.review);
      doubtful += cell.doubtful;
    });
  }
  $("progress").textContent = `${view.length} of ${rows.length} papers · cells: ${reviewed} reviewed, ${doubtful} doubtful`;
}
function showPaper() {
  const { row, at } = chosen;
  const cell = cellAt(row, at);
  const column = columns[at];
  const state = cell.review || (cell.score === null ? cell.status : `confidence ${cell.score.toFixed(2)}`);
  const origin = column.question === column.field ? "" : `${column.question} ${column.field ? `Trained field: ${column.field}.` : ""}`;
  $("column").textContent = `${column.name} · ${state}`;
  $("about").textContent = `${origin} ${cell.note}`;
  $("answer").value = cell.answer;
  const places = new Map(cell.quotes.filter((quote) => quote.place).map((quote) => [quote.place, quote.link]));
  $("source").replaceChildren(
    row.url ? link(row.paper.PMID ? `PMID ${row.paper.PMID}` : row.paper.DOI, row.url) : "No identifier",
    ` · ${row.paper.Read} read`,
    ...[...places].flatMap(([place, target]) => [" · ", target ? link(place, target) : place]),
  );
  const edges = cell.quotes.flatMap((quote) => [quote.from, quote.start, quote.end, quote.to]);
  const cuts = [...new Set([0, row.text.length, ...edges])].sort((a, b) => a - b);
  const pieces = cuts.slice(1).map((end, number) => {
    const start = cuts[number];
    const text = row.text.slice(start, end);
    if (cell.quotes.some((quote) => quote.start <= start && end <= quote.end)) return element("mark", text);
    return cell.quotes.some((quote) => quote.from <= start && end <= quote.to) ? element("span", text, "sentence") : text;
  });
  $("text").replaceChildren(...pieces);
  $("text").scrollTop = ($("text").querySelector("mark")?.offsetTop ?? 0) - $("text").clientHeight / 3;
}
function choose(row, at, focus = true) {
  const before = body.querySelector("[aria-selected]");
  before?.removeAttribute("aria-selected");
  if (before) before.tabIndex = -1;
  drawUpTo(view.indexOf(row) + 1);
  chosen = { row, at };
  const box = Object.assign(row.line.cells[at + 1], { tabIndex: 0 });
  box.setAttribute("aria-selected", "true");
  if (focus) box.focus({ preventScroll: true });
  if (focus) box.scrollIntoView({ block: "nearest", inline: "nearest" });
  showPaper();
}
function move(down, across) {
  const row = view[view.indexOf(chosen.row) + down];
  if (row && columns[chosen.at + across]) choose(row, chosen.at + across);
}
function goToLeastSure() {
  const open = view.flatMap((row) => columns.map((_, at) => ({ row, at, score: cellAt(row, at).score })));
  const ranked = open.filter((one) => one.score !== null).sort((a, b) => a.score - b.score);
  const here = ranked.findIndex((one) => one.row === chosen.row && one.at === chosen.at);
  // Asked again with nothing decided, it passes over this cell.
  const next = ranked[goToLeastSure.last === chosen ? here + 1 : 0] ?? ranked[0];
  if (next) choose(next.row, next.at);
  goToLeastSure.last = chosen;
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(element("a"), { href, download: name }).click();
}
function saveCorrections() {
  // Those of papers or columns that are not in this table are handed on, so that nobody's work is dropped.
  const cells = new Map(about.elsewhere.map((cell) => [nameOf(cell.paper, cell.column), cell]));
  for (const [name, edit] of Object.entries(edits)) cells.set(name, edit);
  for (const row of rows) {
    columns.forEach((column, at) => {
      const { review, answer, quotes } = cellAt(row, at);
      const own = quotes.map((quote) => quoted(row, quote));
      if (review) cells.set(row.names[at], { paper: row.key, column: column.name, review, answer, quotes: own });
    });
  }
  const fields = "format version columns cells name question kind choices field paper pmid doi title year column review answer quotes text sentence";
  download("corrections.json", JSON.stringify({ ...about.empty, cells: [...cells.values()] }, fields.split(" "), 1));
}
function saveTable() {
  const risky = new RegExp(about.risky, "i");
  const line = (values) => values.map((text) => `"${(risky.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`).join(",");
  const lines = rows.map((row, number) => {
    const cells = columns.map((_, at) => cellAt(row, at));
    const details = cells.flatMap((cell) => [
      [...new Set(cell.quotes.map((quote) => quoted(row, quote).sentence))].join(" | "),
      [...new Set([...cell.quotes.map((quote) => quote.place), cell.note].filter(Boolean))].join(" | "),
      cell.score === null ? "" : cell.score.toFixed(2),
      cell.review || (cell.doubtful ? "doubtful" : ""),
    ]);
    return line([...row.values, ...cells.map(shownText), ...details, row.checks, number ? "" : JSON.stringify(about.record)]);
  });
  download("table.csv", `\ufeff${[line(about.header), ...lines].join("\r\n")}\r\n`);
}

const clear = () => review("cleared", "", []);
const KEYS = {
  ArrowDown: () => move(1, 0),
  ArrowUp: () => move(-1, 0),
  ArrowRight: () => move(0, 1),
  ArrowLeft: () => move(0, -1),
  Enter: () => $("answer").select(),
  a: accept,
  x: clear,
  Delete: clear,
  u: () => keep(null),
  n: goToLeastSure,
  "/": () => $("search").focus(),
};
document.addEventListener("keydown", (event) => {
  const action = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
  const isTyping = event.target.matches("input, select, textarea") || event.ctrlKey || event.metaKey || event.altKey;
  const isOwnKey = event.key.length > 1 && event.target.matches("button, a, summary, #text");
  if (!action || isTyping || isOwnKey || !view.length) return;
  event.preventDefault();
  action();
});
$("answer").addEventListener("keydown", (event) => {
  if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
  event.preventDefault();
  if (event.key === "Enter") typeAnswer();
  choose(chosen.row, chosen.at);
});
$("answer").addEventListener("blur", typeAnswer);
addEventListener("pagehide", typeAnswer);
document.addEventListener("mouseup", takeSelection);
for (const name of ["touchend", "keyup"]) $("text").addEventListener(name, (event) => event.shiftKey || takeSelection(event));
$("search").oninput = $("show").onchange = draw;
$("least").onclick = goToLeastSure;
$("accept").onclick = accept;
$("clear").onclick = clear;
$("undo").onclick = KEYS.u;
$("more").onclick = () => drawUpTo(drawn + STEP);
$("save-corrections").onclick = saveCorrections;
$("save-table").onclick = saveTable;
new IntersectionObserver((entries) => entries[0].isIntersecting && drawUpTo(drawn + STEP)).observe($("more"));
["Paper", ...columns.map((column) => column.name)].forEach((name, number) => {
  const head = element("th");
  head.append(Object.assign(element("button", name), { title: "Sort" }));
  head.onclick = () => {
    order = { at: number - 1, sign: order?.at === number - 1 ? -order.sign : 1 };
    document.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    head.setAttribute("aria-sort", order.sign > 0 ? "ascending" : "descending");
    draw();
  };
  document.querySelector("thead tr").append(head);
});
$("record").textContent = JSON.stringify(about.record, null, 1);
draw();
