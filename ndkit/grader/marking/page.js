// The marking page. A change shows at once, and goes into a queue that is sent in order.
// desk.py describes the view, and ledger.py the entries. Only `answer`, `prompt` and `model` are
// HTML, which the server has cleaned. Everything else goes in as text.
const TOKEN = new URLSearchParams(location.search).get("token");
const WHOLE = "score";
const [POLL_MS, TYPING_MS, AHEAD] = [2000, 250, 3];
const STATES = { marked: "Marked", waiting: "Waiting", disputed: "Disputed", automatic: "Automatic" };

const $ = (selector) => document.querySelector(selector);
const button = (key) => $(`aside [data-key="${key}"], header [data-key="${key}"], #who [data-key="${key}"]`);
const newId = () => crypto.randomUUID().replaceAll("-", "");
const tidy = (number) => Math.round(number * 1e9) / 1e9;
const signed = (number) => (number < 0 ? `−${-number}` : `+${number}`);
const titleOf = (name) => (name === WHOLE ? "Whole work" : name);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// A number as people type it, or NaN.
function typedNumber(text) {
  const plain = text.trim().replace(",", ".").replace("−", "-");
  return /^[+-]?(\d+\.?\d*|\.\d+)$/.test(plain) ? Number(plain) : NaN;
}

let view;
let question = sessionStorage.question ?? "";
let student = sessionStorage.student ?? ""; // whose answer is on show
let [hide, showsNotebook, isEditing] = [sessionStorage.hide === "true", false, false];
let unsent; // a function that saves what is being typed
let typingTimer;
const queue = [];
const answers = new Map();

// Talking to the server

async function ask(path, query, entry) {
  const address = `${path}?${new URLSearchParams({ token: TOKEN, ...query, ...(hide && { hide }) })}`;
  const reply = await fetch(address, entry && { method: "POST", body: JSON.stringify(entry) });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

function trouble(error) {
  const isGone = error instanceof TypeError;
  const lost = queue.length ? "Your last changes are NOT saved yet: keep this page open. " : "";
  $("#trouble").hidden = !error;
  $("#trouble").textContent = lost + (isGone ? "ndkit mark has stopped, or cannot be reached." : error?.message);
}

let isSyncing = false;
async function sync() {
  if (isSyncing) return;
  isSyncing = true;
  try {
    for (let isDone = false; !isDone; ) {
      const [asked, entry] = [`${question} ${hide}`, queue[0]];
      const next = await ask("/view", { question, known: (!entry && view?.revision) || "" }, entry);
      if (entry) queue.shift();
      isDone = !queue.length && asked === `${question} ${hide}`;
      // A view from before a change of the marker's own would undo it on the page.
      if (isDone && next && !unsent) take(next);
    }
    trouble();
  } catch (error) {
    trouble(error);
  }
  isSyncing = false;
  drawSaved();
}

function take(next) {
  [view, question] = [next, next.question.name];
  if (!group()) student = (view.groups.find(waits) ?? view.groups[0])?.students[0].key ?? "";
  draw();
}

function send(entry) {
  const whole = { id: newId(), question: view.question.name, ...entry };
  queue.push(whole);
  drawSaved();
  sync();
  return { ...whole, marker: view.marker };
}

// What is typed is saved when the typing pauses, and before anything else is done.
function soon(save) {
  clearTimeout(typingTimer);
  [unsent, typingTimer] = [save, setTimeout(flush, TYPING_MS)];
  drawSaved();
}

function flush() {
  const save = unsent;
  unsent = undefined;
  save?.();
}

function fetched(name, who) {
  const key = `${name} ${who.key} ${who.work} ${hide} ${group(who.key)?.answer}`;
  if (!answers.has(key)) {
    const known = { html: undefined };
    known.ready = ask("/answer", { question: name, student: who.key }).then((html) => (known.html = html));
    known.ready.catch((error) => (answers.delete(key), trouble(error)));
    answers.set(key, known);
    if (answers.size > 40) answers.delete(answers.keys().next().value);
  }
  return answers.get(key);
}

// The marks

const group = (who = student) => view.groups.find((one) => one.students.some(({ key }) => key === who));
const person = () => group().students.find(({ key }) => key === student);
const waits = (one) => ["waiting", "disputed"].includes(one.state);
const versionOf = (item) => item.versions.findLast((one) => !one.is_removed) ?? item.versions.at(-1);
const BLANK = { items: [], points: null, text: "", is_confirmed: false };

// Where two markers agree on the points, both their comments stand.
function current() {
  const { marks } = group();
  const text = [...new Set(marks.map((one) => one.text).filter(Boolean))].join("\n\n");
  return { ...BLANK, ...(marks.findLast((one) => one.total !== null) ?? marks.at(-1)), text };
}

function worthOf(items) {
  const given = view.items.filter(({ item }) => items.includes(item));
  return given.length ? given.reduce((sum, one) => sum + versionOf(one).points, 0) : null;
}

function totalOf({ items, points }) {
  if (points === null && worthOf(items) === null) return null;
  const start = points ?? (view.question.is_manual ? view.question.start : (group().automatic ?? 0));
  return tidy(Math.min(Math.max(start + worthOf(items), 0), view.question.points));
}

function mark(changes, extra = {}) {
  const own = group();
  const { items, points, text, is_confirmed } = { ...current(), ...changes };
  const isComment = Object.keys(changes).join() === "text";
  const disagree = new Set(own.marks.map((one) => one.total).filter((one) => one !== null)).size > 1;
  // A comment settles nothing: it stands beside marks that disagree, or that have to be confirmed.
  const aside = isComment && disagree;
  const replaced = own.marks.filter((one) => !aside || one.total === null);
  const others = aside ? own.marks.filter((one) => one.total !== null) : [];
  const entry = send({
    kind: "mark",
    answer: (isComment && current().answer) || own.answer,
    students: Object.fromEntries(own.students.map(({ key, work }) => [key, work])),
    is_apart: own.isApart,
    replaces: replaced.map(({ id }) => id),
    context: (isComment && current().context) || [view.question.points, own.automatic],
    ...(aside ? { ...BLANK, text } : { items, points, text, is_confirmed }),
    ...extra,
  });
  if (Object.keys(extra).length) return;
  own.earlier.push(...replaced);
  own.marks = [...others, { ...entry, total: totalOf(entry) }];
  if (!aside && totalOf(entry) !== null) own.state = "marked";
  draw();
}

function toggle(item) {
  const { items, points } = current();
  const changed = items.includes(item) ? items.filter((one) => one !== item) : [...items, item];
  // After Full or Zero alone, the first item starts from the rubric's own start.
  const isPlain = !items.length && [0, view.question.points].includes(points);
  mark({ items: changed, points: isPlain ? null : points });
}

function saveItem(item, changes) {
  const replaces = item.versions.map(({ id }) => id);
  const { text, points, is_removed } = { text: "", is_removed: false, ...versionOf(item), ...changes };
  Object.assign(item, { isDisputed: false, versions: [send({ kind: "item", item: item.item, replaces, text, points, is_removed })] });
}

function choose(who, points) {
  const sorted = (marks) => [...new Set(marks)].filter((one) => one !== null).sort((a, b) => a - b);
  const context = [...sorted(who.typed.map(([, one]) => one)), null, ...sorted(group().marks.map(({ total }) => total))];
  send({ kind: "choice", answer: group().answer, students: { [who.key]: who.work }, replaces: who.choices, points, context });
}

function accept() {
  const { items, points } = current();
  if (question === WHOLE) mark({ is_confirmed: true });
  else if (totalOf({ items, points }) !== null) mark({ items, points });
  else if (group().automatic !== null) mark({ points: group().automatic });
}

function setApart() {
  const [who, own] = [person(), group()];
  if (own.isApart) mark(BLANK, { is_removed: true });
  else if (own.students.length > 1) mark({}, { is_apart: true, students: { [who.key]: who.work }, replaces: who.apart });
}

// Moving about

function go(next) {
  [student, showsNotebook] = [next.students[0].key, false];
  draw();
}

function step(by) {
  const next = view.groups[view.groups.indexOf(group()) + by];
  if (next) go(next);
}

function inOrder() {
  const at = view.groups.indexOf(group());
  return [...view.groups.slice(at + 1), ...view.groups.slice(0, at)];
}

function nextWaiting() {
  const next = inOrder().find(waits);
  if (next) return go(next);
  const other = view.questions.find((one) => one.name !== question && one.waiting + one.disputed);
  if (other && !waits(group())) open(other.name);
  else if (!waits(group())) $("#position").textContent = "Nothing waits. Run ndkit grade again, for the final marks.";
}

function open(name) {
  [question, student, isEditing, showsNotebook] = [name, "", false, false];
  view.revision = ""; // so that a view comes, and chooses a student, even if nothing has changed
  sync();
}

function turn(by) {
  const next = view.questions[view.questions.findIndex(({ name }) => name === question) + by];
  if (next) open(next.name);
}

// Drawing

function setHtml(element, html) {
  if (element.shown !== html) [element.innerHTML, element.shown] = [html, html];
}

// A part is made again only if what it shows has changed, so that the keyboard's place is kept.
function redraw(element, what, parts) {
  const key = JSON.stringify(what);
  if (element.drawn !== key) element.replaceChildren(...parts());
  element.drawn = key;
}

function drawSaved() {
  $("#saved").textContent = queue.length || unsent ? "Saving…" : "All saved";
}

function draw() {
  Object.assign(sessionStorage, { question, student, hide });
  document.title = $("#title").textContent = `Marking ${view.exercise}`;
  $("#marker").textContent = `as ${view.marker}`;
  Object.assign(button("h"), { ariaPressed: view.isHidden, disabled: view.isAlwaysHidden });
  redraw($("#questions"), [view.questions, question], () => view.questions.map(questionTab));
  for (const part of ["prompt", "model"]) {
    $(`#${part}`).hidden = !view.question[part];
    setHtml($(`#${part} div`), view.question[part]);
  }
  if (!group()) return;
  drawWho();
  drawAnswer();
  drawMark();
  drawRubric();
  drawProblems();
}

function questionTab({ name, marked, waiting, disputed }) {
  const all = marked + waiting + disputed;
  const words = disputed ? `${disputed} disputed` : all ? `${marked} of ${all} marked` : "nothing waits";
  const bar = make("progress", { max: all || 1, value: all ? marked : 1 });
  const onclick = () => (flush(), open(name));
  return make("button", { onclick, ariaCurrent: name === question }, titleOf(name), make("small", {}, words), bar);
}

function drawWho() {
  const own = group();
  const options = (people) => () => people.map(({ key, name }) => new Option(name, key));
  redraw($("#students"), own.students.map(({ name }) => name), options(own.students));
  const names = view.groups.flatMap((one) => one.students.map(({ name }) => name));
  redraw($("#names"), [names.length, view.isHidden], () => names.map((name) => new Option(name)));
  $("#students").value = student;
  Object.assign($("#state"), { textContent: STATES[own.state], className: own.state });
  const equal = own.students.length > 1 ? `, the same from ${own.students.length} students` : "";
  $("#position").textContent = `Answer ${view.groups.indexOf(own) + 1} of ${view.groups.length}${equal}`;
  button("a").hidden = !own.isApart && !equal;
  button("a").replaceChildren(own.isApart ? "With its equals " : "Mark apart ", make("kbd", {}, "A"));
  button("w").ariaPressed = showsNotebook;
}

function drawAnswer() {
  const [name, who] = [showsNotebook ? WHOLE : question, person()];
  const known = fetched(name, who);
  const place = `${name} ${who.key}`;
  if ($("#answer").dataset.place !== place) $("main").scrollTop = 0;
  // Until it has come, the last student's answer must not stand beside this one's mark.
  setHtml($("#answer"), known.html ?? "");
  $("#answer").dataset.place = known.html === undefined ? "" : place;
  if (known.html === undefined) known.ready.then(() => group() && drawAnswer(), () => {});
  const following = inOrder();
  for (const next of [...following.slice(0, AHEAD), ...following.filter(waits).slice(0, AHEAD)]) {
    fetched(question, next.students[0]);
  }
}

function drawMark() {
  const [own, now] = [group(), current()];
  const isAnother = $("#points").dataset.place !== `${question} ${own.key}`;
  $("#points").dataset.place = `${question} ${own.key}`;
  for (const [box, value] of [[$("#points"), totalOf(now) ?? ""], [$("#comment"), now.text]]) {
    const isOwn = own.marks.every(({ marker }) => marker === view.marker);
    if (isAnother || box !== document.activeElement || !isOwn) box.value = value;
  }
  if (isAnother) $("#points").setCustomValidity("");
  $("#points").placeholder = person().points ?? own.automatic ?? "";
  const by = own.marks.length ? `, by ${[...new Set(own.marks.map(({ marker }) => marker))].join(" and ")}` : "";
  const automatic = own.automatic === null ? "" : `; automatic: ${own.automatic}`;
  const sum = question === WHOLE ? (now.is_confirmed ? "; flags accepted" : "; empty for the sum") : "";
  $("#most").textContent = `of ${view.question.points}${by}${automatic}${sum}`;
  const lines = own.students.flatMap((one) => [
    ...one.typed.map(([where, points]) => `${one.name} has ${points} in ${where}.`),
    ...one.typedComments.map((text) => `${one.name} also gets: ${text}`),
  ]);
  const others = own.earlier.filter((one, at, all) => one.total !== null && one.marker !== (all[at + 1] ?? own.marks[0])?.marker);
  lines.push(...others.map(({ marker, total, text }) => `Earlier, ${marker} gave ${total}. ${text}`));
  const merged = own.students.filter((one) => one.merged.length);
  const drop = (who) => () => (flush(), send({ kind: "choice", students: { [who.key]: who.work }, replaces: who.merged }));
  redraw($("#earlier"), [lines, merged], () => [
    ...lines.map((line) => make("div", {}, line)),
    ...merged.map((who) => make("button", { onclick: drop(who) }, `Drop what was merged for ${who.name}`)),
  ]);
}

function drawRubric() {
  $("#rubric").hidden = question === WHOLE;
  button("e").ariaPressed = isEditing;
  button("s").hidden = !view.question.is_manual;
  button("s").replaceChildren(`Starts from ${view.question.start} `, make("kbd", {}, "S"));
  $("#new-item").worth.placeholder = view.question.start && view.question.is_manual ? "-1" : "+1";
  const items = view.items.filter((one) => one.isDisputed || !versionOf(one).is_removed);
  const shown = isEditing ? items.map(({ item }) => item) : items;
  redraw($("#items"), [shown, isEditing], () => items.map(isEditing ? itemEditor : itemButton));
  for (const one of $("#items").querySelectorAll(".item")) one.ariaPressed = current().items.includes(one.value);
}

function itemButton(item, at) {
  const { text, points } = versionOf(item);
  const onclick = () => (flush(), toggle(item.item));
  const key = make("kbd", { hidden: at > 8 }, at + 1);
  const parts = [key, make("span", { className: "grow" }, text), make("b", {}, signed(points))];
  return make("div", {}, make("button", { className: "item", value: item.item, onclick }, ...parts));
}

function itemEditor({ item: id }) {
  const item = () => view.items.find((one) => one.item === id);
  const text = make("input", { className: "grow", value: versionOf(item()).text, ariaLabel: "Item", maxLength: 500 });
  const worth = make("input", { className: "worth", value: versionOf(item()).points, ariaLabel: "Item's points" });
  const save = (changes) => (saveItem(item(), changes), draw());
  text.oninput = () => soon(() => save({ text: text.value }));
  worth.oninput = () => {
    const points = typedNumber(worth.value);
    worth.setCustomValidity(Number.isNaN(points) ? "Type a number." : "");
    if (!Number.isNaN(points)) soon(() => save({ points }));
  };
  const onclick = () => {
    const count = view.groups.filter(({ marks }) => marks.some(({ items }) => items.includes(id))).length;
    if (!count || confirm(`Take this item away from ${count} answers?`)) save({ is_removed: true });
  };
  return make("div", {}, text, worth, make("button", { onclick, ariaLabel: "Delete the item" }, "✕"));
}

function drawProblems() {
  const own = group();
  const option = (words, action) => make("button", { onclick: () => (flush(), action(), draw()) }, words);
  const box = (words, options) => make("div", { className: "warning" }, words, make("div", { className: "row" }, ...options));
  const disputedItems = [...view.items, ...(view.start ? [view.start] : [])].filter((one) => one.isDisputed);
  redraw($("#problems"), [own.students, own.marks, own.state, disputedItems], () => {
    const boxes = disputedItems.map((item) =>
      box("Two markers changed this item. Keep:", item.versions.map((one) =>
        option(`${one.marker}: ${one.is_removed ? "deleted" : `${one.text} ${signed(one.points)}`}`, () => saveItem(item, one)))));
    const given = own.marks.filter((one) => one.total !== null);
    if (new Set(given.map((one) => one.total)).size > 1) {
      return [...boxes, box("Markers disagree. Take one, or give your own:", given.map((one) =>
        option(`${one.marker}: ${one.total}`, () => mark({ items: one.items, points: one.points }))))];
    }
    for (const who of own.students.filter((one) => one.problem)) {
      const options = who.typed.map(([where, points]) => option(`${points}, from ${where}`, () => choose(who, points)));
      if (options.length && given.length) options.push(option(`${given[0].total}, from this page`, () => choose(who, null)));
      boxes.push(box(`${who.name}: it ${who.problem}.`, options.length > 1 ? options : [option("Keep the mark", accept), option("Drop it", () => mark(BLANK))]));
    }
    return boxes.slice(0, 12);
  });
}

// Keys and boxes

const focus = (selector) => () => ($(selector)?.focus(), $(selector)?.select?.());
const fold = (selector) => () => ($(selector).open = !$(selector).open);
const ACTIONS = {
  ArrowLeft: () => step(-1),
  ArrowRight: () => step(1),
  n: nextWaiting,
  Enter: nextWaiting,
  "[": () => turn(-1),
  "]": () => turn(1),
  f: () => mark({ items: [], points: view.question.points }),
  z: () => mark({ items: [], points: 0 }),
  x: () => mark({ items: [], points: null, is_confirmed: false }),
  u: () => mark({ ...BLANK, ...group().earlier.at(-1) }),
  k: accept,
  a: setApart,
  p: focus("#points"),
  c: () => $("#comment").focus(),
  i: focus("#new-item input"),
  d: focus("#problems button"),
  "/": focus("#find"),
  q: fold("#prompt"),
  m: fold("#model"),
  "?": () => $("dialog").showModal(),
  e: () => ((isEditing = !isEditing), draw(), focus("#items input")()),
  w: () => ((showsNotebook = !showsNotebook), draw()),
  h: () => ((hide = !hide), sync()),
  j() {
    const { students } = group();
    student = students[(students.indexOf(person()) + 1) % students.length].key;
    draw();
  },
  s() {
    const isUsed = view.groups.some(({ marks }) => marks.some(({ items }) => items.length));
    if (!view.question.is_manual || (isUsed && !confirm("This changes every mark that has items. Go on?"))) return;
    view.start ??= { item: "start", versions: [] };
    view.question.start = view.question.start ? 0 : view.question.points;
    saveItem(view.start, { text: "Starts from", points: view.question.start });
    draw();
  },
};

function act(key) {
  const item = /^[1-9]$/.test(key) && $("#items").querySelectorAll(".item")[key - 1];
  if (!item && !Object.hasOwn(ACTIONS, key)) return false;
  flush();
  // While another question is on its way, a key would mark the wrong one.
  if (view?.question.name !== question || !group()) return true;
  if (item) toggle(item.value);
  else ACTIONS[key]();
  return true;
}

document.onkeydown = (event) => {
  const { target, key } = event;
  const isCommand = event.metaKey || (event.ctrlKey && !event.altKey); // AltGr types [ and ]
  if (isCommand || event.isComposing || $("dialog").open || (event.altKey && key.length > 1)) return;
  if (key === "Escape" || (key === "Enter" && target.matches("#points:valid, #items input"))) {
    flush();
    $("main").focus();
    if (key === "Escape" && isEditing) act("e");
  } else if (!target.matches("input, textarea, select") && !(key === "Enter" && target.matches(":is(button, summary, a):focus-visible"))) {
    if (act(key.length === 1 ? key.toLowerCase() : key)) event.preventDefault();
  }
};
document.onclick = ({ target, detail }) => {
  const pressed = target.closest("button");
  if (pressed?.dataset.key) act(pressed.dataset.key);
  if (detail && pressed === document.activeElement && !$("dialog").open) $("main").focus();
  const link = target.closest(".prose a");
  if (link) link.target = "_blank";
};

let beforeTyping; // which comes back if what is typed is no mark: 25 of 4 must not leave a 2
$("#points").onfocus = () => (beforeTyping = (({ items, points }) => ({ items, points }))(current()));
$("#points").oninput = ({ target }) => {
  const total = target.value.trim() ? typedNumber(target.value) : null;
  const isRight = total === null || (total >= 0 && total <= view.question.points);
  target.setCustomValidity(isRight ? "" : `Type a number from 0 to ${view.question.points}.`);
  const { items } = current();
  const changes = total === null ? { items: [], points: null } : { items, points: tidy(total - worthOf(items)) };
  soon(() => {
    if (isRight || totalOf(current()) !== totalOf(beforeTyping)) mark(isRight ? changes : beforeTyping);
    target.reportValidity();
  });
};
$("#points").onblur = ({ target }) => (flush(), target.setCustomValidity(""), draw());
$("#comment").oninput = ({ target: { value } }) => soon(() => mark({ text: value }));
document.addEventListener("focusout", flush);
$("#students").onchange = ({ target }) => ((student = target.value), draw(), $("main").focus());
$("#find").onchange = ({ target }) => {
  const everyone = view.groups.flatMap(({ students }) => students);
  const wanted = target.value.toLowerCase();
  const found = everyone.find(({ name }) => name.toLowerCase() === wanted) ?? everyone.find(({ name }) => name.toLowerCase().includes(wanted));
  if (!found || !wanted) return;
  [student, target.value] = [found.key, ""];
  draw();
  $("main").focus();
};
$("#new-item").onsubmit = (event) => {
  event.preventDefault();
  const { text, worth } = event.target;
  if (!text.value.trim()) return text.focus();
  if (Number.isNaN(typedNumber(worth.value))) return worth.focus();
  // With no sign, it goes the way that the rubric does.
  const isTakenOff = /^[\d.,]/.test(worth.value.trim()) && worth.placeholder === "-1";
  const item = { item: newId(), versions: [] };
  saveItem(item, { text: text.value.trim(), points: typedNumber(worth.value) * (isTakenOff ? -1 : 1) + 0 });
  view.items.push(item);
  event.target.reset();
  $("main").focus();
  toggle(item.item);
};
onbeforeunload = (event) => {
  flush();
  if (queue.length) event.preventDefault();
};

setInterval(sync, POLL_MS);
sync();
